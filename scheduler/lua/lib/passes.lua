-- The phases of a job: waiting -> leased -> ended -> waiting again, or done.
--include scheduler/lua/lib/lanes.lua

local OUTAGE_MS = 2500
local GRACE_MS = 8000
local PULSE = PREFIX .. 'fleet:pulse'

-- Schedulers call this every second. After a longer silence Redis may have been away, when no
-- worker could renew anything. Returns whether workers are still being given time to come back.
local function in_grace()
    local pulse = redis.call('HMGET', PULSE, 'at_ms', 'grace_until_ms')
    local grace_until_ms = tonumber(pulse[2]) or 0
    if pulse[1] and NOW_MS - tonumber(pulse[1]) > OUTAGE_MS then
        grace_until_ms = NOW_MS + GRACE_MS
    end
    redis.call('HSET', PULSE, 'at_ms', NOW_MS, 'grace_until_ms', grace_until_ms)
    return NOW_MS < grace_until_ms
end

local function hand_to_scheduler(job, changes)
    changes.phase = 'ended'
    job_update(job, changes)
    write_later('ZADD', DUE, NOW, job.id)
    at_end(SCHEDULER_BELL, ring, SCHEDULER_BELL)
end

-- The job, if the token is that of its open lease. This is the fence. names are as for
-- job_load_some.
local function leased_job(id, token, names)
    local job = job_load_some(id, names)
    return job and job.phase == 'leased' and job.token == token and job or nil
end

local function wake_anonymous_lanes()
    for _, lane in ipairs(members(LANES)) do
        if lane_class(lane) == 'anonymous' then
            lane_wake(lane)
        end
    end
end

-- changes, if given, are further ones for the record.
local function pass_close(job, ended, message, until_ms, changes)
    write_later('ZREM', LEASES, job.id)
    write_later('HDEL', claims_key(job.worker), job.token)
    charge_slot_time(job, until_ms - job.charged_ms, -1)
    if job.class == 'anonymous' then
        total_add('anonymous_running', -1)
        at_end(LANES, wake_anonymous_lanes)
    end
    changes = changes or {}
    changes.ended, changes.message, changes.token = ended, message ~= '' and message, false
    changes.wall_ms = math.max(until_ms - job.claimed_ms, 0)
    hand_to_scheduler(job, changes)
end

-- Asks for the job to end early. A worker hears of it at its next heartbeat.
local function job_stop(job, why)
    if job.phase == 'done' or job.stop then
        return
    end
    if job.phase == 'waiting' then
        dequeue(lane_of(job), job.caller, job.id)
        hand_to_scheduler(job, {stop = why})
    else
        job_update(job, {stop = why})
    end
end
