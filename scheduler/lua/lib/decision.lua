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

-- Returns the changes to the record that every decision makes, for the caller to add to and store.
local function begin_decision(job)
    write_later('UNLINK', nil, job_key(job.id, 'marks'))
    write_later('ZREM', DUE, job.id)
    return {step = job.step + 1, decided_by = string.match(ARGV[3], '^[^@]*'), progress = ARGV[4],
        settled = ARGV[5], ended = false, message = false, wall_ms = false, warm = false,
        blameless = false, evidence_sha256 = false, batches = false, worker = false,
        runtime = false, claimed_ms = false, charged_ms = false, manifest_sha256 = false}
end
