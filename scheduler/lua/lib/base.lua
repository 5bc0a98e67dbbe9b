-- Names of keys, Redis's clock and access to a job's record. docs/queue.md describes the layout.

local PREFIX = KEYS[1]
local RECORD_FORMAT = 1
local JOB_RECORD_FORMAT = 2 -- The newest. A job has the oldest that serves: see job_record_format.

local CLOCK = redis.call('TIME')
local NOW_MS = CLOCK[1] * 1000 + math.floor(CLOCK[2] / 1000)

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
    return PREFIX .. 'job:' .. id .. (part and ':' .. part or '')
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

-- Returns the record with its id, or nil.
local function job_load(id)
    local job = hash_table(job_key(id))
    if job then
        job.id = id
    end
    return job
end

local function job_is_newer(job)
    return tonumber(job.format) > JOB_RECORD_FORMAT
end

-- Changes the record in Redis and in the table. The value false removes a field.
local function job_update(job, changes)
    local set, removed = {}, {}
    for name, value in pairs(changes) do
        if value then
            set[#set + 1], set[#set + 2] = name, value
        elseif job[name] then
            removed[#removed + 1] = name
        end
        job[name] = value or nil
    end
    if #set > 0 then
        redis.call('HSET', job_key(job.id), unpack(set))
    end
    if #removed > 0 then
        redis.call('HDEL', job_key(job.id), unpack(removed))
    end
end

local function job_announce(id, finished)
    redis.call('PUBLISH', PREFIX .. 'events', (finished and 'F' or 'C') .. id)
end

local function total(name)
    return tonumber(redis.call('HGET', TOTALS, name)) or 0
end

-- Wakes one process that blocks on the list. One token is enough, because whoever takes work rings
-- again if more is left.
local function ring(bell)
    if redis.call('LLEN', bell) == 0 then
        redis.call('RPUSH', bell, 1)
    end
end
