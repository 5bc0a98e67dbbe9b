-- Names of keys, Redis's clock and access to a job's record. docs/queue.md describes the layout.
--include core/lua/lib/calls.lua

local PREFIX = KEYS[1]
local RECORD_FORMAT = 1
local JOB_RECORD_FORMAT = 2 -- The newest. A job has the oldest that serves: see job_record_format.

local CLOCK = redis.call('TIME')
local NOW_MS = CLOCK[1] * 1000 + math.floor(CLOCK[2] / 1000)
local NOW = string.format('%d', NOW_MS) -- Redis is slow to turn a number into text.

local JOBS = PREFIX .. 'job:'
local EVENTS = PREFIX .. 'events'
local LANES = PREFIX .. 'queue:lanes'
local TOTALS = PREFIX .. 'queue:totals'
local LEASES = PREFIX .. 'queue:leases'
local DEADLINES = PREFIX .. 'queue:deadlines'
local WAITING_SINCE = PREFIX .. 'queue:since'
local DUE = PREFIX .. 'reconcile:due'
local SCHEDULER_BELL = PREFIX .. 'reconcile:bell'
local WORKERS = PREFIX .. 'fleet:workers'
local PROFILES = PREFIX .. 'fleet:profiles'

local function job_key(id, part)
    return part and JOBS .. id .. ':' .. part or JOBS .. id
end

local function idempotency_key(caller, digest)
    return PREFIX .. 'idempotency:' .. caller .. ':' .. digest
end

local function worker_key(id)
    return PREFIX .. 'fleet:worker:' .. id
end

local function claims_key(worker)
    return PREFIX .. 'fleet:claims:' .. worker
end

local function hash_table(key)
    local flat, found = redis.call('HGETALL', key), {}
    for i = 1, #flat, 2 do
        found[flat[i]] = flat[i + 1]
    end
    return #flat > 0 and found or nil
end

-- The value of a name in what HGETALL returns, or nil.
local function field_of(flat, name)
    for i = 1, #flat, 2 do
        if flat[i] == name then
            return flat[i + 1]
        end
    end
    return nil
end

-- Returns the record with its id, or nil.
local function job_load(id)
    local job = hash_table(job_key(id))
    if job then
        job.id = id
    end
    return job
end

local READ_ON_DEMAND = {__index = function(job, name)
    job[name] = redis.call('HGET', job.key, name)
    return job[name]
end}

-- Like job_load, and cheaper. It reads the fields that are named, of which the first is in every
-- record, and any other when that is used. A missing field is false.
local function job_load_some(id, names)
    local key = JOBS .. id
    local values = redis.call('HMGET', key, unpack(names))
    if not values[1] then
        return nil
    end
    -- The nils make room for 32 fields at once. Growing a table is slow.
    local job = {id = id, key = key, a = nil, b = nil, c = nil, d = nil, e = nil, f = nil, g = nil,
        h = nil, i = nil, j = nil, k = nil, l = nil, m = nil, n = nil, o = nil}
    for i = 1, #names do
        job[names[i]] = values[i]
    end
    return setmetatable(job, READ_ON_DEMAND)
end

local function job_is_newer(job)
    return tonumber(job.format) > JOB_RECORD_FORMAT
end

local fields_set, fields_removed = {}, {} -- Kept between calls, since growing a table is slow.

-- Stores a new record, and returns the same table as the job.
local function job_create(id, fields)
    local set = 0
    for name, value in pairs(fields) do
        if value then
            fields_set[set + 1], fields_set[set + 2], set = name, value, set + 2
        end
    end
    redis.call('HSET', job_key(id), unpack(fields_set, 1, set))
    fields.id = id
    return fields
end

-- Changes the record in Redis and in the table. The value false removes a field.
local function job_update(job, changes)
    local set, removed, partial = 0, 0, getmetatable(job)
    for name, value in pairs(changes) do
        local known = rawget(job, name)
        local unread = partial and known == nil
        if value then
            fields_set[set + 1], fields_set[set + 2], set = name, value, set + 2
        elseif known or unread then
            fields_removed[removed + 1], removed = name, removed + 1
        end
        if not unread then
            job[name] = value
        end
    end
    local key = job.key or job_key(job.id)
    if set > 0 then
        redis.call('HSET', key, unpack(fields_set, 1, set))
    end
    if removed > 0 then
        redis.call('HDEL', key, unpack(fields_removed, 1, removed))
    end
end

local function job_announce(id, finished)
    redis.call('PUBLISH', EVENTS, (finished and 'F' or 'C') .. id)
end

local totals_stored, totals_owed = nil, {}

local function total(name)
    totals_stored = totals_stored or hash_table(TOTALS) or {}
    return (tonumber(totals_stored[name]) or 0) + (totals_owed[name] or 0)
end

local function totals_store()
    local owed = totals_owed
    totals_owed, totals_stored = {}, nil
    for name, amount in pairs(owed) do
        redis.call('HINCRBY', TOTALS, name, amount)
    end
end

local function total_add(name, amount)
    totals_owed[name] = (totals_owed[name] or 0) + amount
    at_end(TOTALS, totals_store)
end

local members_read = {}

-- A set's members, read once. Change such a set only with members_change.
local function members(key)
    members_read[key] = members_read[key] or redis.call('SMEMBERS', key)
    return members_read[key]
end

local function members_change(command, key, member)
    members_read[key] = nil
    return redis.call(command, key, member) == 1
end

-- Wakes one process that blocks on the list. One token is enough, because whoever takes work rings
-- again if more is left.
local function ring(bell)
    if redis.call('LLEN', bell) == 0 then
        redis.call('RPUSH', bell, 1)
    end
end
