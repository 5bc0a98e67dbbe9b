-- Where passes wait. A lane is named by its class and what a worker needs in order to take from
-- it, such as "batch format/1 gvisor/cpp". A profile is all that some workers offer, in the same
-- words. Workers with one profile block on one bell.
--include scheduler/lua/lib/fairness.lua

local waiting_key = remembering(function(lane, caller)
    return PREFIX .. 'queue:waiting:' .. lane .. ':' .. caller
end)

local function bell_key(profile)
    return PREFIX .. 'fleet:bell:' .. profile
end

local function lane_of(job)
    return job.class .. ' format/' .. job.format .. ' ' .. job.tier .. '/' .. job.language ..
        (job.image and '@' .. job.image or '') ..
        (job.checker and ' ' .. job.tier .. '/' .. job.checker or '') .. (job.needs or '')
end

local function lane_class(lane)
    return string.match(lane, '^%S+')
end

local function offers_cover(offers, lane)
    for need in string.gmatch(lane, ' %S+') do
        if not string.find(offers, need .. ' ', 1, true) then
            return false
        end
    end
    return true
end

local lanes_served = {}

-- offers has a space before and after each word.
local function can_serve(offers, lane)
    local served = lanes_served[offers] or {}
    lanes_served[offers] = served
    if served[lane] == nil then
        served[lane] = offers_cover(offers, lane)
    end
    return served[lane]
end

local function profiles_serving(lane)
    local flat, found = redis.call('HGETALL', PROFILES), {}
    for i = 1, #flat, 2 do
        if can_serve(flat[i + 1], lane) then
            found[#found + 1] = flat[i]
        end
    end
    return found
end

local function lane_wake(lane)
    for _, profile in ipairs(profiles_serving(lane)) do
        ring(bell_key(profile))
    end
end

local function has_member(key, wanted)
    for _, member in ipairs(members(key)) do
        if member == wanted then
            return true
        end
    end
    return false
end

-- A job keeps its first place number, so a requeued pass is ahead of the caller's newer work.
local function enqueue(job)
    local lane, lanes_of = lane_of(job), lanes_of_key(job.class, job.caller)
    write_later('ZADD', waiting_key(lane, job.caller), job.place, job.id)
    write_later('ZADD', WAITING_SINCE, job.queued_ms, job.id)
    if not has_member(lanes_of, lane) then
        members_change('SADD', lanes_of, lane)
        local account = account_add(account_load(job.class, job.caller), 0, 0)
        heads_read[lane] = nil
        redis.call('ZADD', turns_key(lane), account_turn(account), job.caller)
        members_change('SADD', LANES, lane)
    end
    total_add('waiting', 1)
    at_end(lane, lane_wake, lane)
end

-- not_last saves a look, if the caller is known to have another job in the lane.
local function dequeue(lane, caller, id, not_last)
    local waiting = waiting_key(lane, caller)
    total_add('waiting', 0 - redis.call('ZREM', waiting, id))
    write_later('ZREM', WAITING_SINCE, id)
    if not not_last and redis.call('EXISTS', waiting) == 0 then
        members_change('SREM', lanes_of_key(lane_class(lane), caller), lane)
        heads_read[lane] = nil
        redis.call('ZREM', turns_key(lane), caller)
        if redis.call('EXISTS', turns_key(lane)) == 0 then
            members_change('SREM', LANES, lane)
        end
    end
end

-- Whether anonymous callers may have one more slot: their share rounded down, but at least one.
local function anonymous_has_room(running_change)
    local share = math.floor(total('slots') * total('anonymous_percent') / 100)
    return total('anonymous_running') + running_change < math.max(share, 1)
end

-- The first caller of a lane, passing over the one that holds the job `except`.
local function lane_head(lane, except)
    local head = first_turns(lane)
    local class = lane_class(lane)
    local at = except and except.class == class and except.caller == head[1] and 3 or 1
    return head[at] and
        {lane = lane, class = class, caller = head[at], turn = tonumber(head[at + 1])}
end

-- The lane, caller and turn that a free slot with these offers would serve, or nil. With `except`,
-- a running job: the same if its slot were free, leaving its caller out. The cost grows with the
-- number of lanes in use, and not with the number of jobs.
local function next_turn(offers, except)
    local keyed, anonymous
    for _, lane in ipairs(members(LANES)) do
        local head = can_serve(offers, lane) and lane_head(lane, except)
        if head and head.class == 'anonymous' then
            anonymous = anonymous and anonymous.turn <= head.turn and anonymous or head
        elseif head then
            keyed = keyed and keyed.turn <= head.turn and keyed or head
        end
    end
    local freed = except and except.class == 'anonymous' and -1 or 0
    -- A fleet of one slot cannot keep a share free, so there callers with a key always go first.
    if not anonymous or not anonymous_has_room(freed) or (keyed and total('slots') <= 1) then
        return keyed
    end
    if keyed and keyed.turn <= turn_among_classes('anonymous', anonymous.turn) then
        return keyed
    end
    return anonymous
end
