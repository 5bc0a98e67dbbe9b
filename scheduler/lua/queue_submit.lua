#!lua
-- Admits a job. The first line has no allow-oom flag, so a full Redis refuses the whole script.
-- ARGV: the request (JSON, see queue_submit.c), the caller (JSON), the outline, and the payload's
-- first chunk. Later chunks were stored before, with an expiry.
-- Returns {"ok" or "repeated", job id, usage} or {status, code, message, retry_after_s, usage}.
--include scheduler/lua/lib/lanes.lua
--include scheduler/lua/lib/store.lua
--include quotas/lua/lib/allowance.lua
--include quotas/lua/lib/episodes.lua

local request, caller, id, anonymous, once_key, stored_data -- Of the call in hand.
local callers_read = {}

local function payload_key(chunk)
    return job_key(id, string.format('payload:%d', chunk))
end

local function turn_away(reply)
    for chunk = 1, request.chunks - 1 do
        redis.call('UNLINK', payload_key(chunk))
    end
    reply[#reply + 1] = allowance_usage(PREFIX, caller.id, NOW_MS)
    return reply
end

local function earlier_request()
    local earlier_id = once_key and redis.call('GET', once_key)
    local digest = earlier_id and redis.call('HGET', job_key(earlier_id), 'request_sha256')
    if not digest then
        return nil
    elseif digest == request.request_sha256 then
        return {'repeated', earlier_id}
    end
    return {'conflict', 'idempotency_conflict',
        'this Idempotency-Key was already used for a different request', 0}
end

local function over_allowance()
    local refusal = allowance_check(PREFIX, caller, NOW_MS)
    return refusal and {refusal.status == 429 and 'over_allowance' or 'forbidden', refusal.code,
        refusal.message, refusal.retry_after_s}
end

local function over_episode(repeated)
    if not request.episode then
        return nil
    end
    local code, message = episode_check(PREFIX, request.episode, NOW_MS, repeated)
    return code and {'forbidden', code, message, 0}
end

local function over_bounds()
    if total('jobs') >= request.max_jobs then
        return {'full', 'queue_full', 'the queue holds as many jobs as it may', 2}
    elseif total('bytes') + request.bytes > request.max_bytes then
        return {'full', 'queue_full', 'the queue has no room for a job of this size', 2}
    end
    local share = request.anonymous_percent / 100
    if anonymous and (total('anonymous_jobs') + 1 > request.max_jobs * share or
            total('anonymous_bytes') + request.bytes > request.max_bytes * share) then
        return {'over_allowance', 'anonymous_share',
            'callers without a key already hold their share of the queue', 2}
    end
    return nil
end

local function chunks_missing()
    for chunk = 1, request.chunks - 1 do
        if redis.call('EXISTS', payload_key(chunk)) == 0 then
            return {'unavailable', 'redis_unavailable', 'Redis did not keep the whole job', 1}
        end
    end
    return nil
end

local function data_missing()
    stored_data = not request.suite and not request.blobs and {} or
        job_data_find(caller.id, request.suite, request.blobs)
    return not stored_data and
        {'missing', 'not_found', "the job's suite or one of its blobs is no longer there", 0} or nil
end

local function store(receipt)
    total_add('admitted', 1)
    local job = job_create(id, {format = request.format or 1, phase = 'waiting', caller = caller.id,
        class = request.class, tier = request.tier, language = request.language,
        checker = request.checker, tests = request.tests, bytes = request.bytes,
        chunks = request.chunks, retain = request.retain, webhook = request.webhook,
        idempotency = request.idempotency, request_sha256 = request.request_sha256,
        result_ttl_ms = request.result_ttl_ms, receipt = receipt, created_ms = NOW,
        queued_ms = NOW, place = total('admitted'),
        needs = request.needs, classified = request.classified,
        episode = request.episode, round = '1', pass = '0', step = '0'})
    redis.call('MSET', job_key(id, 'outline'), ARGV[3], payload_key(0), ARGV[4])
    for chunk = 1, request.chunks - 1 do
        redis.call('PERSIST', payload_key(chunk))
    end
    if once_key then
        redis.call('SET', once_key, id)
    end
    total_add('jobs', 1)
    total_add('bytes', request.bytes)
    if anonymous then
        total_add('anonymous_jobs', 1)
        total_add('anonymous_bytes', request.bytes)
        redis.call('HSET', TOTALS, 'anonymous_percent', request.anonymous_percent)
        redis.call('ZADD', DEADLINES, NOW_MS + request.anonymous_life_ms, id)
    end
    if request.episode then
        episode_charge(PREFIX, request.episode, id)
    end
    job_data_hold(job, stored_data, request.suite, request.blobs)
    enqueue(job)
end

return serve(function()
    callers_read[ARGV[2]] = callers_read[ARGV[2]] or cjson.decode(ARGV[2])
    request, caller = cjson.decode(ARGV[1]), callers_read[ARGV[2]]
    id, anonymous = request.id, request.class == 'anonymous'
    once_key = request.idempotency and idempotency_key(caller.id, request.idempotency)
    if redis.call('EXISTS', job_key(id)) == 1 then -- The reply to this very call was lost.
        return {'ok', id, allowance_usage(PREFIX, caller.id, NOW_MS)}
    end
    local earlier = earlier_request()
    local other_answer = over_episode(earlier) or earlier or over_allowance() or over_bounds() or
        chunks_missing() or data_missing()
    if other_answer then
        return turn_away(other_answer)
    end
    local usage, receipt = allowance_charge(PREFIX, caller, NOW_MS)
    store(receipt)
    return {'ok', id, usage}
end)
