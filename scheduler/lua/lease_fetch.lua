#!lua flags=allow-oom
-- Reads one chunk of a leased job. It also proves that the claim's reply arrived: from here on,
-- losing the worker counts against the job. ARGV: job id, token, chunk number (from 0).
-- Returns {"lost"} or {"ok", bytes}.
--include scheduler/lua/lib/passes.lua

local FIELDS = {'phase', 'token', 'blameless'}

return serve(function()
    local job = leased_job(ARGV[1], ARGV[2], FIELDS)
    if not job then
        return {'lost'}
    end
    job_update(job, {blameless = false})
    local chunk = redis.call('GET', job_key(job.id, 'payload:' .. ARGV[3])) or ''
    count_work(#chunk)
    return {'ok', chunk}
end)
