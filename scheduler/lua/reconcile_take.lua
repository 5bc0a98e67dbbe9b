#!lua flags=allow-oom
-- Takes jobs that need a decision, and hides them from other schedulers for a while.
-- Returns for each {id, record, outline, marks}, or {id, {"format", N}} for a newer format.
--include scheduler/lua/lib/base.lua

local BATCH = 64
local BATCH_BYTES = 1048576
local HIDDEN_MS = 5000
local HIDDEN_UNTIL = string.format('%d', NOW_MS + HIDDEN_MS)

return with_chores(function()
    local rows, bytes = {}, 0
    local due = redis.call('ZRANGEBYSCORE', DUE, '-inf', NOW, 'LIMIT', 0, BATCH + 1)
    for place, id in ipairs(due) do
        if place > BATCH or bytes >= BATCH_BYTES then
            ring(SCHEDULER_BELL)
            break
        end
        local record = redis.call('HGETALL', job_key(id))
        local format = field_of(record, 'format')
        if format and tonumber(format) > JOB_RECORD_FORMAT then
            write_later('ZADD', DUE, HIDDEN_UNTIL, id)
            rows[#rows + 1] = {id, {'format', format}}
        elseif field_of(record, 'phase') == 'ended' then
            write_later('ZADD', DUE, HIDDEN_UNTIL, id)
            local parts = redis.call('MGET', job_key(id, 'outline'), job_key(id, 'marks'))
            rows[#rows + 1] = {id, record, parts[1], parts[2]}
            bytes = bytes + #(parts[1] or '')
        else
            redis.call('ZREM', DUE, id)
        end
    end
    return rows
end)
