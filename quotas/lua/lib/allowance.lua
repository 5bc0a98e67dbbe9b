-- Counts what callers spend. A script calls allowance_check and then allowance_charge, and whoever
-- ends the job calls allowance_release exactly once.
--
-- `caller` is cjson.decode of what allowance_add_caller adds, and now_ms is Redis's time.
-- usage:CALLER is a hash: format, day and today (jobs on that UTC day), minute and burst (jobs in
-- the 60 s from that time), in_flight.
--include core/lua/lib/calls.lua

local ALLOWANCE_DAY_MS = 86400000
local ALLOWANCE_MINUTE_MS = 60000

local function allowance_key(prefix, caller_id)
    return prefix .. 'usage:' .. caller_id
end

local function allowance_digits(number)
    return string.format('%d', number)
end

local allowance_records, allowance_keys_read = {}, {} -- What this run has read, by caller.

-- The caller's record as this run has left it. Without a day, there is none.
local function allowance_record(prefix, caller_id)
    if not allowance_records[caller_id] then
        local key = allowance_key(prefix, caller_id)
        local stored = redis.call('HMGET', key, 'day', 'today', 'minute', 'burst', 'in_flight')
        allowance_records[caller_id] = {key = key, caller_id = caller_id,
            day = tonumber(stored[1]), today = tonumber(stored[2]), minute = tonumber(stored[3]),
            burst = tonumber(stored[4]), in_flight = tonumber(stored[5]) or 0}
    end
    return allowance_records[caller_id]
end

-- The counters as they stand at now_ms: a day or a minute that is over counts as empty.
local function allowance_counters(prefix, caller_id, now_ms)
    local record = allowance_record(prefix, caller_id)
    local day = math.floor(now_ms / ALLOWANCE_DAY_MS)
    local minute = record.minute
    local open = minute and minute <= now_ms and now_ms < minute + ALLOWANCE_MINUTE_MS
    return {day = day, today = record.day == day and record.today or 0,
        minute = open and minute or now_ms, burst = open and record.burst or 0,
        in_flight = record.in_flight,
        reset_s = math.ceil(((day + 1) * ALLOWANCE_DAY_MS - now_ms) / 1000)}
end

-- Returns {today, in_flight, reset_s}, for allowance_read_usage. Writes nothing.
local function allowance_usage(prefix, caller_id, now_ms)
    local counters = allowance_counters(prefix, caller_id, now_ms)
    return {counters.today, counters.in_flight, counters.reset_s}
end

local function allowance_refusal(status, code, message, retry_after_s)
    return {status = status, code = code, message = message, retry_after_s = retry_after_s}
end

-- Refuses a caller who lost their standing after the broker identified them.
local function allowance_check_standing(prefix, caller, now_ms)
    if caller.kind == 'anonymous' then
        if redis.call('HGET', prefix .. 'settings', 'anonymous.enabled') ~= '1' then
            return allowance_refusal(401, 'anonymous_disabled', 'this service needs a key', 0)
        end
    elseif string.sub(caller.id, 1, 4) == 'key:' then
        -- Such a caller's id is also the name of the key's record.
        local key = allowance_keys_read[caller.id] or
            redis.call('HMGET', prefix .. caller.id, 'kind', 'revoked_ms', 'expires_ms')
        allowance_keys_read[caller.id] = key
        if not key[1] or key[2] then
            return allowance_refusal(401, 'key_revoked', 'this key was revoked', 0)
        elseif key[3] and tonumber(key[3]) <= now_ms then
            return allowance_refusal(401, 'key_expired', 'this key has expired', 0)
        end
    end
    return nil
end

-- Returns nil if the caller may have one more job, else a table with the named fields status (401
-- or 429), code, message and retry_after_s. Writes nothing.
local function allowance_check(prefix, caller, now_ms)
    local refusal = allowance_check_standing(prefix, caller, now_ms)
    if refusal then
        return refusal
    end
    local counters = allowance_counters(prefix, caller.id, now_ms)
    if caller.counted and counters.today >= caller.daily then
        return allowance_refusal(429, 'daily_allowance', 'the allowance of ' ..
            allowance_digits(caller.daily) .. ' jobs a day is spent; it returns at 00:00 UTC',
            counters.reset_s)
    elseif caller.counted and counters.burst >= caller.per_minute then
        return allowance_refusal(429, 'rate_limit', 'the allowance of ' ..
            allowance_digits(caller.per_minute) .. ' jobs a minute is spent',
            math.ceil((counters.minute + ALLOWANCE_MINUTE_MS - now_ms) / 1000))
    elseif counters.in_flight >= caller.in_flight then
        return allowance_refusal(429, 'too_many_in_flight', 'at most ' ..
            allowance_digits(caller.in_flight) .. ' of your jobs may wait or run at once', 1)
    end
    return nil
end

-- An anonymous caller's record ends with the day, as the id does. Another's stays while it counts
-- jobs in flight.
local function allowance_store(record)
    local key = record.key
    redis.call('HSET', key, 'format', '1', 'day', allowance_digits(record.day),
        'today', record.today, 'minute', allowance_digits(record.minute), 'burst', record.burst,
        'in_flight', record.in_flight)
    local midnight_ms = (record.day + 1) * ALLOWANCE_DAY_MS
    if string.sub(record.caller_id, 1, 5) == 'anon:' then
        redis.call('PEXPIREAT', key, allowance_digits(midnight_ms))
    elseif record.in_flight > 0 then
        redis.call('PERSIST', key)
    else
        redis.call('PEXPIREAT', key, allowance_digits(midnight_ms + ALLOWANCE_MINUTE_MS))
    end
end

-- Counts one job. Returns the usage, as allowance_usage does, and a receipt to keep with the job.
local function allowance_charge(prefix, caller, now_ms)
    local counters = allowance_counters(prefix, caller.id, now_ms)
    local record = allowance_record(prefix, caller.id)
    local cost = caller.counted and 1 or 0
    record.day, record.today = counters.day, counters.today + cost
    record.minute, record.burst = counters.minute, counters.burst + cost
    record.in_flight = record.in_flight + 1
    at_end(record.key, allowance_store, record)
    return {record.today, record.in_flight, counters.reset_s}, caller.counted and
        allowance_digits(record.day) .. ':' .. allowance_digits(record.minute) or 'free'
end

-- Ends a job's flight. With refund (for a fault of ours), it also gives back what the job cost,
-- to the day and the minute that paid for it.
local function allowance_release(prefix, caller_id, receipt, refund)
    local record = allowance_record(prefix, caller_id)
    if not record.day then
        return
    end
    record.in_flight = math.max(record.in_flight - 1, 0)
    if refund then
        local day, minute = string.match(receipt or '', '^(%d+):(%d+)$')
        record.today = tonumber(day) == record.day and math.max(record.today - 1, 0) or record.today
        record.burst = tonumber(minute) == record.minute and math.max(record.burst - 1, 0) or
            record.burst
    end
    at_end(record.key, allowance_store, record)
end
