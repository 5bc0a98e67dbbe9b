-- What the two outcomes of reconciling share.
--include scheduler/lua/lib/passes.lua

-- ARGV: job id, the step that was decided on, the scheduler's token for this decision (followed by
-- "@" and the digest of the evidence that it read), the new progress record, and how many tests are
-- settled. Returns the job as job_load_some does, if it waits for that decision. Otherwise returns
-- nil, and whether this same one was stored before.
local function undecided_job(names)
    local job = job_load_some(ARGV[1], names)
    local token, evidence = string.match(ARGV[3], '^([^@]*)@?(.*)')
    if not job or job.phase ~= 'ended' or job.step ~= ARGV[2] then
        return nil, job and job.decided_by == token
    elseif evidence ~= '' and evidence ~= job.evidence_sha256 then
        return nil, false -- A failover undid that pass, and the job has reached this step anew.
    end
    return job
end

-- Stores the decision, with further names and values, and removes the pass's fields and those in
-- also_forget. The table stays as it was: job_update is too slow for every job's path.
local function store_decision(job, also_forget, ...)
    redis.call('HSET', job.key, 'step', string.format('%d', job.step + 1),
        'decided_by', string.match(ARGV[3], '^[^@]*'), 'progress', ARGV[4], 'settled', ARGV[5], ...)
    redis.call('HDEL', job.key, 'ended', 'message', 'wall_ms', 'warm', 'blameless',
        'evidence_sha256', 'batches', 'worker', 'runtime', 'claimed_ms', 'charged_ms',
        'manifest_sha256', 'todo', 'starved', unpack(also_forget))
    write_later('UNLINK', nil, job.key .. ':marks')
    write_later('ZREM', DUE, job.id)
end
