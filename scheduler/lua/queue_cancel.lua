#!lua flags=allow-oom
-- ARGV: job id, and the caller or "episode:ID" that it must belong to, or "".
-- Returns {"ok"}, {"missing"} or {"newer", format}.
--include scheduler/lua/lib/passes.lua

local job = job_load(ARGV[1])
local owner = ARGV[2]
if not job or (owner ~= '' and owner ~= job.caller and
        not (job.episode and owner == 'episode:' .. job.episode)) then
    return {'missing'}
elseif job_is_newer(job) then
    return {'newer', job.format}
end
job_stop(job, 'cancelled')
return {'ok'}
