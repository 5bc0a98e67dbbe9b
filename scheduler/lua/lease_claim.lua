#!lua flags=allow-oom
-- Leases the next pass to a worker. ARGV: worker id, lease_ms, and a token that the worker made up
-- and uses until a claim succeeds: a repeat then finds the same lease.
-- Returns {"unknown"} (register first), {"none"} (block on the bell), {"held"} (an operator
-- drained the worker), or {"pass", job id, round, pass, chunks, tests (empty for all), compiled
-- before, starved before, excerpt bytes used}.
--include scheduler/lua/lib/fleet.lua

local MAX_STRAYS = 16

local worker_id, lease_ms, token = ARGV[1], tonumber(ARGV[2]), ARGV[3]

local function assignment(job)
    return {'pass', job.id, job.round, job.pass, job.chunks, job.todo or '', job.compiled or 0,
        job.starved or 0, job.excerpt_bytes or 0}
end

local function image_of(offers, job)
    local _, last = string.find(offers, ' ' .. job.tier .. '/' .. job.language .. '@', 1, true)
    return last and string.match(offers, '^%S+', last + 1)
end

-- A caller's oldest job may be in another lane than the one that gave them the turn: a requeued
-- pass waits in the lane of its pinned image.
local function oldest_job(offers, turn)
    local best_lane, best_id, best_place = turn.lane, '', math.huge
    for _, lane in ipairs(redis.call('SMEMBERS', lanes_of_key(turn.class, turn.caller))) do
        local head = can_serve(offers, lane) and
            redis.call('ZRANGE', waiting_key(lane, turn.caller), 0, 0, 'WITHSCORES') or {}
        if head[1] and tonumber(head[2]) < best_place then
            best_lane, best_id, best_place = lane, head[1], tonumber(head[2])
        end
    end
    return best_lane, best_id
end

-- An entry whose record someone removed is dropped, so that it cannot block its lane.
local function take(offers)
    for _ = 1, MAX_STRAYS do
        local turn = next_turn(offers)
        if not turn then
            return nil
        end
        local lane, id = oldest_job(offers, turn)
        dequeue(lane, turn.caller, id)
        local job = job_load(id)
        if job and job.phase == 'waiting' then
            return job
        end
    end
    return nil
end

local function open_lease(job, worker)
    -- A worker with several tiers has "TIER: RUNTIME; TIER: RUNTIME".
    local runtime = string.match(worker.runtime, job.tier .. ': ([^;]*)') or worker.runtime
    job_update(job, {phase = 'leased', token = token, worker = worker_id, runtime = runtime,
        image = job.image or image_of(worker.offers, job), pass = job.pass + 1, batches = 0,
        claimed_ms = NOW_MS, charged_ms = NOW_MS, started_ms = job.started_ms or NOW_MS,
        blameless = 1})
    redis.call('ZADD', LEASES, NOW_MS + lease_ms, job.id)
    redis.call('HSET', claims_key(worker_id), token, job.id)
    charge_slot_time(job, 0, 1)
    if job.class == 'anonymous' then
        redis.call('HINCRBY', TOTALS, 'anonymous_running', 1)
    end
    job_announce(job.id)
end

local earlier_id = redis.call('HGET', claims_key(worker_id), token)
local earlier = earlier_id and job_load(earlier_id)
if earlier then
    redis.call('ZADD', LEASES, 'XX', NOW_MS + lease_ms, earlier_id)
    return assignment(earlier)
end
local worker = worker_load(worker_id)
if not worker then
    return {'unknown'}
end
local job = worker_is_claiming(worker) and take(worker.offers)
if job then
    open_lease(job, worker)
end
if total('waiting') > 0 and next_turn(worker.offers) and
        redis.call('HEXISTS', PROFILES, worker.profile) == 1 then
    ring(bell_key(worker.profile))
end
return job and assignment(job) or {worker.held == '1' and 'held' or 'none'}
