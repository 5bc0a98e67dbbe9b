-- Whose turn it is. An account holds the slot time that one caller has lately used in one class.
-- A turn is the logarithm of that use, plus the time in half-lives: the lowest goes first, and
-- turns stay comparable as time passes without being rewritten.
--include scheduler/lua/lib/base.lua

local HALF_LIFE_MS = 10000
local FLOOR_MS = 250 -- Added to all use, so that the weights also order callers who used nothing.
local RUNNING_MS = 1000 -- Counted for each open lease, so that slots that free together are shared.
local ACCOUNT_LIFE_MS = 12 * HALF_LIFE_MS
local CLASS_WEIGHTS = {interactive = 1, batch = 4, anonymous = 4}
local EVERYONE = '' -- The account of all anonymous callers together.

local function turns_key(lane)
    return PREFIX .. 'queue:turns:' .. lane
end

local lanes_of_key = remembering(function(class, caller)
    return PREFIX .. 'queue:lanes-of:' .. class .. ':' .. caller
end)

local function account_key(class, caller)
    return PREFIX .. 'queue:account:' .. class .. ':' .. caller
end

local turns_owed = {} -- The accounts whose turns are not in their lanes yet.
local heads_read = {} -- The first two callers of a lane, and their turns.

-- The account as this run has left it.
local account_find = remembering(function(class, caller)
    local key = account_key(class, caller)
    local stored = redis.call('HMGET', key, 'used_ms', 'at_ms', 'running')
    return {key = key, class = class, caller = caller, used_ms = tonumber(stored[1]) or 0,
        at_ms = tonumber(stored[2]) or 0, running = tonumber(stored[3]) or 0}
end)

-- Returns a copy, which may be changed.
local function account_load(class, caller)
    local account = account_find(class, caller)
    return {class = class, used_ms = account.used_ms, at_ms = account.at_ms,
        running = account.running}
end

-- Brings the account up to now, in memory.
local function account_add(account, used_ms, running)
    local half_lives = math.max(NOW_MS - account.at_ms, 0) / HALF_LIFE_MS
    account.used_ms = account.used_ms * 0.5 ^ half_lives + math.max(used_ms, 0)
    account.running = math.max(account.running + running, 0)
    account.at_ms = NOW_MS
    return account
end

local function account_turn(account)
    local use = FLOOR_MS + account.used_ms + account.running * RUNNING_MS
    return math.log(use * CLASS_WEIGHTS[account.class]) / math.log(2) + account.at_ms / HALF_LIFE_MS
end

local function turns_store()
    for account in pairs(turns_owed) do
        turns_owed[account] = nil
        for _, lane in ipairs(members(lanes_of_key(account.class, account.caller))) do
            redis.call('ZADD', turns_key(lane), 'XX', account_turn(account), account.caller)
        end
    end
end

local function first_turns(lane)
    if not heads_read[lane] then
        turns_store()
        heads_read[lane] = redis.call('ZRANGE', turns_key(lane), '0', '1', 'WITHSCORES')
    end
    return heads_read[lane]
end

local function account_store(account)
    redis.call('HSET', account.key, 'used_ms', account.used_ms, 'at_ms', NOW,
        'running', account.running)
    redis.call('PEXPIRE', account.key, ACCOUNT_LIFE_MS)
    turns_store()
end

local function account_charge(class, caller, used_ms, running)
    local account = account_add(account_find(class, caller), used_ms, running)
    turns_owed[account] = true
    for _, lane in ipairs(members(lanes_of_key(class, caller))) do
        local head = heads_read[lane]
        local alone = head and #head == 2 and head[1] == caller
        heads_read[lane] = alone and {caller, account_turn(account)} or nil
    end
    at_end(account.key, account_store, account)
end

-- running is the change in the number of the caller's open leases.
local function charge_slot_time(job, used_ms, running)
    account_charge(job.class, job.caller, used_ms, running)
    if job.class == 'anonymous' then
        account_charge(job.class, EVERYONE, used_ms, running)
    end
end

-- A crowd of new addresses must not outrank everyone: against other classes, an anonymous caller
-- is no earlier than the crowd.
local function turn_among_classes(class, turn)
    if class == 'anonymous' then
        return math.max(turn, account_turn(account_find(class, EVERYONE)))
    end
    return turn
end
