-- The fleet's statistics. docs/dashboard.md describes the keys, and scheduler/tally.h the counts.
-- A job is counted in one hash, the open minute, which is filed away when its minute is over.
--include scheduler/lua/lib/base.lua

local STATS = PREFIX .. 'stats:1:' -- Another format would have keys of its own.
local STATS_OPEN, STATS_TOTALS = STATS .. 'open', STATS .. 'totals'
local STATS_RECENT, STATS_LOST = STATS .. 'recent', STATS .. 'lost'
local STATS_SERIES = {
    hour = {key = STATS .. 'hour', step_s = 60, life_s = 3600},
    day = {key = STATS .. 'day', step_s = 900, life_s = 86400},
}
local STATS_LIFE_S = 30 * 86400
local RECENT_JOBS, RECENT_LIFE_S = 50, 86400
local MAX_CALLERS = 1000
local MAX_LOST, LOST_LIFE_MS = 100, 900000

local NOW_S = math.floor(NOW_MS / 1000)
local TODAY = math.floor(NOW_S / 86400)
local CALLERS_TIME = STATS .. 'callers:' .. TODAY .. ':slot_ms'
local CALLERS_JOBS = STATS .. 'callers:' .. TODAY .. ':jobs'

local function lost_key(id)
    return STATS .. 'lost:' .. id
end

local function is_peak(name)
    return string.sub(name, 1, 5) == 'peak:'
end

local function series_add(series, minute)
    local at_s = minute.at_s - minute.at_s % series.step_s
    local stored = redis.call('ZRANGEBYSCORE', series.key, at_s, at_s)[1]
    local point = stored and cjson.decode(stored) or {}
    for name, value in pairs(minute) do
        local before = point[name] or 0
        point[name] = is_peak(name) and math.max(before, value) or before + value
    end
    point.at_s = at_s
    redis.call('ZREMRANGEBYSCORE', series.key, at_s, at_s)
    redis.call('ZADD', series.key, at_s, cjson.encode(point))
    redis.call('ZREMRANGEBYSCORE', series.key, '-inf', NOW_S - series.life_s)
    redis.call('EXPIRE', series.key, series.life_s)
end

-- Makes the open minute the current one.
local function stats_roll()
    local at_s = NOW_S - NOW_S % 60
    if tonumber(redis.call('HGET', STATS_OPEN, 'at_s')) == at_s then
        return
    end
    local minute = hash_table(STATS_OPEN) or {}
    redis.call('DEL', STATS_OPEN)
    redis.call('HSET', STATS_OPEN, 'at_s', at_s)
    redis.call('EXPIRE', STATS_OPEN, STATS_LIFE_S)
    for name, value in pairs(minute) do
        minute[name] = tonumber(value)
        if name ~= 'at_s' and not is_peak(name) then
            redis.call('HINCRBY', STATS_TOTALS, name, value)
        end
    end
    redis.call('EXPIRE', STATS_TOTALS, STATS_LIFE_S)
    if minute.at_s then
        series_add(STATS_SERIES.hour, minute)
        series_add(STATS_SERIES.day, minute)
    end
end

-- Damaged statistics must never hold up a job.
local function stats_try(act, ...)
    local ok, failure = pcall(act, ...)
    if not ok then
        redis.log(redis.LOG_WARNING, 'stockade: statistics were not kept: ' ..
            tostring(type(failure) == 'table' and failure.err or failure))
    end
end

-- When the table is full, the lightest caller makes room.
local function count_caller(caller, jobs, slot_ms)
    redis.call('ZINCRBY', CALLERS_TIME, slot_ms, caller)
    if redis.call('HINCRBY', CALLERS_JOBS, caller, jobs) > jobs then
        return
    end
    if redis.call('ZCARD', CALLERS_TIME) > MAX_CALLERS then
        redis.call('HDEL', CALLERS_JOBS, redis.call('ZPOPMIN', CALLERS_TIME)[1])
    end
    redis.call('EXPIREAT', CALLERS_TIME, (TODAY + 1) * 86400)
    redis.call('EXPIREAT', CALLERS_JOBS, (TODAY + 1) * 86400)
end

local tally -- The jobs that this run has counted and not stored yet.

local function tally_store()
    local counted = tally
    tally = nil
    stats_roll()
    for name, amount in pairs(counted.counts) do
        redis.call('HINCRBY', STATS_OPEN, name, amount)
    end
    if redis.call('LPUSH', STATS_RECENT, unpack(counted.rows)) > 2 * RECENT_JOBS then
        redis.call('LTRIM', STATS_RECENT, 0, RECENT_JOBS - 1)
    end
    redis.call('EXPIRE', STATS_RECENT, RECENT_LIFE_S)
    for caller, jobs in pairs(counted.jobs) do
        count_caller(caller, jobs, counted.slot_ms[caller])
    end
end

-- The arguments are those of tally_add_args.
local function stats_count_job(counts, row, caller, slot_ms)
    tally = tally or {counts = {}, rows = {}, jobs = {}, slot_ms = {}}
    for name, amount in string.gmatch(counts, '(%S+) (%d+)') do
        tally.counts[name] = (tally.counts[name] or 0) + amount
    end
    tally.rows[#tally.rows + 1] = row
    tally.jobs[caller] = (tally.jobs[caller] or 0) + 1
    tally.slot_ms[caller] = (tally.slot_ms[caller] or 0) + slot_ms
    at_end(STATS, stats_try, tally_store)
end

local function oldest_wait_ms()
    local since_ms = redis.call('ZRANGE', WAITING_SINCE, 0, 0, 'WITHSCORES')[2]
    return since_ms and math.max(NOW_MS - since_ms, 0) or 0
end

local function stats_sample()
    stats_roll()
    local now = {waiting = total('waiting'), running = redis.call('ZCARD', LEASES),
        slots = total('slots'), oldest_wait_ms = oldest_wait_ms()}
    for name, value in pairs(now) do
        if value > (tonumber(redis.call('HGET', STATS_OPEN, 'peak:' .. name)) or 0) then
            redis.call('HSET', STATS_OPEN, 'peak:' .. name, value)
        end
    end
end

-- Call it before the worker is removed.
local function stats_note_lost(id)
    stats_roll()
    redis.call('HINCRBY', STATS_OPEN, 'workers_lost', 1)
    if redis.call('COPY', worker_key(id), lost_key(id), 'REPLACE') == 1 then
        redis.call('HDEL', lost_key(id), 'description')
        redis.call('PEXPIRE', lost_key(id), LOST_LIFE_MS)
        redis.call('ZADD', STATS_LOST, NOW_MS, id)
        redis.call('ZREMRANGEBYRANK', STATS_LOST, 0, -1 - MAX_LOST)
        redis.call('PEXPIRE', STATS_LOST, LOST_LIFE_MS)
    end
end
