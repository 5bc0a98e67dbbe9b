-- What the two outcomes of reconciling share.
--include scheduler/lua/lib/passes.lua

-- ARGV: job id, the step that was decided on, the scheduler's token for this decision, the new
-- progress record, and how many tests are settled. Stores those and returns the job. Otherwise
-- returns nil, and whether this same decision was stored before.
local function store_decision()
    local job = job_load(ARGV[1])
    if not job or job.phase ~= 'ended' or job.step ~= ARGV[2] then
        return nil, job and job.decided_by == ARGV[3]
    end
    job_update(job, {step = job.step + 1, decided_by = ARGV[3], progress = ARGV[4],
        settled = ARGV[5], ended = false, message = false, wall_ms = false, warm = false,
        blameless = false, evidence_sha256 = false, batches = false, worker = false,
        runtime = false, claimed_ms = false, charged_ms = false, manifest_sha256 = false})
    redis.call('DEL', job_key(job.id, 'marks'))
    redis.call('ZREM', DUE, job.id)
    return job
end
