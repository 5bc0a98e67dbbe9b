#!lua flags=no-writes
-- ARGV: job ids. Returns for each {} or {caller, phase, pass, verdict, tests, settled, classified}.
--include scheduler/lua/lib/base.lua

local MARK_BYTES = 19

local rows = {}
for i, id in ipairs(ARGV) do
    local job = redis.call('HMGET', job_key(id), 'caller', 'phase', 'pass', 'verdict', 'tests',
        'settled', 'format', 'classified')
    if job[1] and tonumber(job[7]) <= JOB_RECORD_FORMAT then
        local marks = math.floor(redis.call('STRLEN', job_key(id, 'marks')) / MARK_BYTES)
        local settled = math.min((tonumber(job[6]) or 0) + marks, tonumber(job[5]))
        rows[i] = {job[1], job[2], job[3], job[4], job[5], settled, job[8] and 1 or 0}
    else
        rows[i] = {}
    end
end
return rows
