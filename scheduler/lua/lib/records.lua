-- Storing a batch of evidence.
--include scheduler/lua/lib/passes.lua

local BATCH_FIELDS = {'phase', 'token', 'batches', 'pass', 'excerpt_bytes', 'worker', 'class',
    'caller', 'claimed_ms', 'charged_ms', 'message', 'warm', 'blameless'}

-- ARGV: job id, token, the batch's number in the pass (from 1), its records (or ""), their marks,
-- the digest of the pass's records so far, the bytes of excerpts in it, and 1 if it holds a
-- successful compile. With no records, the number is that of the last batch sent.
-- Returns the job and the changes that its record must get, or nil if the lease is not open.
local function store_batch()
    local job = leased_job(ARGV[1], ARGV[2], BATCH_FIELDS)
    if not job then
        return nil
    end
    local number, stored = tonumber(ARGV[3]), tonumber(job.batches)
    if number <= stored then
        return job, {}
    elseif number > stored + 1 or ARGV[4] == '' then
        pass_close(job, 'worker_lost', 'Redis lost part of this pass in a restart', NOW_MS,
            {blameless = '1'})
        return nil
    end
    redis.call('RPUSH', job_key(job.id, 'evidence'), struct.pack('>I4', job.pass) .. ARGV[4])
    if ARGV[5] ~= '' then
        redis.call('APPEND', job_key(job.id, 'marks'), ARGV[5])
    end
    job_announce(job.id)
    return job, {batches = ARGV[3], evidence_sha256 = ARGV[6],
        excerpt_bytes = job.excerpt_bytes and job.excerpt_bytes + ARGV[7] or ARGV[7],
        compiled = ARGV[8] == '1' and '1' or nil}
end
