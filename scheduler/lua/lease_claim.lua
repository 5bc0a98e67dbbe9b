#!lua flags=allow-oom
-- Leases the next pass to a worker. ARGV: worker id, lease_ms, and a token that the worker made up
-- and uses until a claim succeeds: a repeat then finds the same lease. Last, 1 if it is sure that
-- the token has none.
-- Returns {"unknown"} (register first), {"none"} (block on the bell), {"held"} (an operator
-- drained the worker), or {"pass", job id, round, pass, chunks, tests (empty for all), compiled
-- before, starved before, excerpt bytes used, the worker's share of the passes that still wait}.
--include scheduler/lua/lib/fleet.lua

local MAX_STRAYS = 16
local FIELDS = {'phase', 'class', 'caller', 'tier', 'language', 'image', 'round', 'pass', 'chunks',
    'todo', 'compiled', 'starved', 'excerpt_bytes', 'started_ms'}

local workers_read = {}

local function assignment(job, share)
    return {'pass', job.id, job.round, job.pass, job.chunks, job.todo or '', job.compiled or 0,
        job.starved or 0, job.excerpt_bytes or 0, share}
end

-- need is TIER/LANGUAGE.
local image_of = remembering(function(offers, need)
    local _, last = string.find(offers, ' ' .. need .. '@', 1, true)
    return last and string.match(offers, '^%S+', last + 1)
end)

-- A worker with several tiers has "TIER: RUNTIME; TIER: RUNTIME".
local runtime_of = remembering(function(runtimes, tier)
    return string.match(runtimes, tier .. ': ([^;]*)') or runtimes
end)

-- A caller's oldest job may be in another lane than the one that gave them the turn: a requeued
-- pass waits in the lane of its pinned image.
local function oldest_job(offers, turn)
    local lanes = members(lanes_of_key(turn.class, turn.caller))
    if #lanes == 1 and lanes[1] == turn.lane then
        local ids = redis.call('ZRANGE', waiting_key(turn.lane, turn.caller), '0', '1')
        return turn.lane, ids[1] or '', ids[2] ~= nil
    end
    local best_lane, best, best_place = turn.lane, {''}, math.huge
    for _, lane in ipairs(lanes) do
        local head = can_serve(offers, lane) and
            redis.call('ZRANGE', waiting_key(lane, turn.caller), '0', '1', 'WITHSCORES') or {}
        if head[1] and tonumber(head[2]) < best_place then
            best_lane, best, best_place = lane, head, tonumber(head[2])
        end
    end
    return best_lane, best[1], best[3] ~= nil
end

-- An entry whose record someone removed is dropped, so that it cannot block its lane.
local function take(offers)
    for _ = 1, MAX_STRAYS do
        local turn = next_turn(offers)
        if not turn then
            return nil
        end
        local lane, id, not_last = oldest_job(offers, turn)
        dequeue(lane, turn.caller, id, not_last)
        local job = job_load_some(id, FIELDS)
        if job and job.phase == 'waiting' then
            return job
        end
    end
    return nil
end

local function open_lease(job, worker, worker_id, token, until_ms)
    job.pass = string.format('%d', job.pass + 1)
    local image = job.image or image_of(worker.offers, job.tier .. '/' .. job.language)
    -- Not through job_update, since this is on every job's path.
    redis.call('HSET', job.key, 'phase', 'leased', 'token', token, 'worker', worker_id,
        'runtime', runtime_of(worker.runtime, job.tier), 'pass', job.pass, 'batches', '0',
        'claimed_ms', NOW, 'charged_ms', NOW, 'started_ms', job.started_ms or NOW, 'blameless', '1',
        unpack(image and {'image', image} or {}))
    write_later('ZADD', LEASES, until_ms, job.id)
    write_later('HSET', claims_key(worker_id), token, job.id)
    charge_slot_time(job, 0, 1)
    if job.class == 'anonymous' then
        total_add('anonymous_running', 1)
    end
    job_announce(job.id)
end

return serve(function()
    local worker_id, until_ms, token = ARGV[1], string.format('%d', NOW_MS + ARGV[2]), ARGV[3]
    local earlier_id = ARGV[4] ~= '1' and redis.call('HGET', claims_key(worker_id), token)
    local earlier = earlier_id and job_load(earlier_id)
    if earlier then
        redis.call('ZADD', LEASES, 'XX', until_ms, earlier_id)
        return assignment(earlier, 0)
    end
    local worker = workers_read[worker_id] or worker_load(worker_id)
    if not worker then
        return {'unknown'}
    end
    workers_read[worker_id] = worker
    at_end(worker_id, worker_pass_on, worker)
    local job = worker_is_claiming(worker) and take(worker.offers)
    if not job then
        return {worker.held == '1' and 'held' or 'none'}
    end
    open_lease(job, worker, worker_id, token, until_ms)
    local share = total('waiting') * worker.slots / math.max(total('slots'), 1)
    return assignment(job, math.floor(share))
end)
