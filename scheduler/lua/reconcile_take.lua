#!lua flags=allow-oom
-- Takes jobs that need a decision, and hides them from other schedulers for a while.
-- Returns for each {id, record, outline, marks}, or {id, {"format", N}} for a newer format.
--include scheduler/lua/lib/base.lua

local BATCH = 64
local BATCH_BYTES = 1048576
local HIDDEN_MS = 5000

local rows, bytes = {}, 0
for _, id in ipairs(redis.call('ZRANGEBYSCORE', DUE, '-inf', NOW_MS, 'LIMIT', 0, BATCH)) do
    local job = redis.call('HMGET', job_key(id), 'format', 'phase')
    redis.call('ZADD', DUE, NOW_MS + HIDDEN_MS, id)
    if job[1] and tonumber(job[1]) > JOB_RECORD_FORMAT then
        rows[#rows + 1] = {id, {'format', job[1]}}
    elseif job[2] == 'ended' then
        local parts = redis.call('MGET', job_key(id, 'outline'), job_key(id, 'marks'))
        rows[#rows + 1] = {id, redis.call('HGETALL', job_key(id)), parts[1], parts[2]}
        bytes = bytes + #(parts[1] or '')
    else
        redis.call('ZREM', DUE, id)
    end
    if bytes >= BATCH_BYTES then
        break
    end
end
if redis.call('ZRANGEBYSCORE', DUE, '-inf', NOW_MS, 'LIMIT', 0, 1)[1] then
    ring(SCHEDULER_BELL)
end
return rows
