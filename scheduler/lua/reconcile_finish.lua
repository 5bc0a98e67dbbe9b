#!lua flags=allow-oom
-- Gives a job its final result. ARGV: those of undecided_job, then the verdict, 1 to refund the
-- caller, an outline to replace a damaged one (or ""), the webhook's host and body if there is one,
-- and the four of tally_add_args. Returns Redis's time if this decision holds, else 0.
--include scheduler/lua/lib/decision.lua
--include scheduler/lua/lib/stats.lua
--include scheduler/lua/lib/store.lua
--include scheduler/lua/lib/webhooks.lua
--include quotas/lua/lib/allowance.lua

local DAY_MS = 86400000
local LAST_READ_MS = 60000
local WORK_PER_ID_BYTE = 16 -- So a run ends after releasing about 1,000 blobs.
local FIELDS = {'phase', 'step', 'class', 'caller', 'bytes', 'chunks', 'receipt', 'result_ttl_ms',
    'retain', 'idempotency', 'webhook', 'suite', 'has_blobs', 'evidence_sha256', 'classified'}

-- An anonymous caller's id is good for one day, and leaves with it. A job that ends at midnight
-- still stays for long enough to be read.
local function result_ttl_ms(job)
    local ttl_ms = job.result_ttl_ms
    if job.class ~= 'anonymous' then
        return ttl_ms
    end
    local midnight_ms = (math.floor(job.created_ms / DAY_MS) + 1) * DAY_MS
    return math.min(tonumber(ttl_ms), math.max(midnight_ms - NOW_MS, LAST_READ_MS))
end

local function leave_queue(job)
    total_add('jobs', -1)
    total_add('bytes', 0 - job.bytes)
    if job.class == 'anonymous' then
        total_add('anonymous_jobs', -1)
        total_add('anonymous_bytes', 0 - job.bytes)
        redis.call('ZREM', DEADLINES, job.id)
    end
    allowance_release(PREFIX, job.caller, job.receipt, ARGV[7] == '1')
end

local function expire(job, ttl_ms)
    for chunk = 0, job.chunks - 1 do
        local payload = job_key(job.id, string.format('payload:%d', chunk))
        if job.retain then
            redis.call('PEXPIRE', payload, ttl_ms)
        else
            write_later('UNLINK', nil, payload)
        end
    end
    if job.idempotency then
        redis.call('PEXPIRE', idempotency_key(job.caller, job.idempotency), ttl_ms)
    end
    redis.call('PEXPIRE', job.key, ttl_ms)
    redis.call('PEXPIRE', job_key(job.id, 'outline'), ttl_ms)
    redis.call('PEXPIRE', job_key(job.id, 'evidence'), ttl_ms)
end

return serve(function()
    local job, repeated = undecided_job(FIELDS)
    if not job then
        return repeated and NOW_MS or 0
    end
    local ttl_ms = result_ttl_ms(job)
    store_decision(job, {'receipt'}, 'phase', 'done', 'verdict', ARGV[6], 'finished_ms', NOW)
    if job.webhook then
        webhook_add(job.id, job.webhook, ARGV[9], ARGV[10], NOW_MS + ttl_ms)
        job_update(job, {webhook = 'sent'})
    end
    if ARGV[8] ~= '' then
        redis.call('SET', job_key(job.id, 'outline'), ARGV[8])
    end
    leave_queue(job)
    if job.has_blobs then
        count_work(WORK_PER_ID_BYTE * redis.call('STRLEN', job_key(job.id, 'blobs')))
    end
    job_data_release(job)
    expire(job, ttl_ms)
    if not job.classified then -- An admin without clearance reads the statistics.
        stats_try(stats_count_job, unpack(ARGV, #ARGV - 3))
    end
    job_announce(job.id, true)
    return NOW_MS
end)
