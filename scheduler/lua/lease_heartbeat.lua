#!lua flags=allow-oom
-- Renews a worker and its leases. ARGV: worker id, lease_ms, draining (0 or 1), trouble, 1 if it
-- has a free slot, and then a job id and a token for each lease.
-- Returns {0 if the worker is unknown, 2 if an operator drained it, else 1; then for each lease
-- "ok", "yield", "cancelled" or "lost"}.
--include scheduler/lua/lib/fleet.lua
--include scheduler/lua/lib/passes.lua

local FIRST_LEASE = 6
local YIELD_MARGIN = 0.5 -- In half-lives. Without it, equal callers would swap a slot for ever.
local MAX_ASKED = 8 -- Passes that are asked to yield to one lane at once.
local ASKED_MS = 1000
local FIELDS = {'phase', 'token', 'charged_ms', 'stop', 'class', 'caller'}

local id, lease_ms, has_free_slot = ARGV[1], tonumber(ARGV[2]), ARGV[5] == '1'
-- Most heartbeats only ask for news, and write nothing.
local renew_after_ms = math.min(1000, lease_ms / 4)

local function renew_worker(worker)
    if worker.draining ~= ARGV[3] or worker.trouble ~= ARGV[4] then
        worker.draining, worker.trouble = ARGV[3], ARGV[4]
        redis.call('HSET', worker_key(id), 'draining', worker.draining, 'trouble', worker.trouble)
        worker_set_claiming(id, worker, worker_is_claiming(worker))
    end
    local expires_ms = tonumber(redis.call('ZSCORE', WORKERS, id)) or 0
    if NOW_MS + lease_ms - expires_ms >= renew_after_ms then
        redis.call('ZADD', WORKERS, NOW_MS + lease_ms, id)
    end
    worker_pass_on(worker) -- Replaces a token that a worker took and could not act on.
end

local function outranks(other, job)
    if total('slots') <= 1 and (other.class == 'anonymous') ~= (job.class == 'anonymous') then
        return job.class == 'anonymous'
    end
    local after_yield = account_load(job.class, job.caller)
    account_add(after_yield, NOW_MS - job.charged_ms, -1)
    local mine, theirs = account_turn(after_yield), other.turn
    if other.class ~= job.class then
        mine, theirs = turn_among_classes(job.class, mine), turn_among_classes(other.class, theirs)
    end
    return theirs < mine - YIELD_MARGIN
end

-- One waiting job must not make every pass of a large fleet give up its sandbox.
local function should_yield(job, worker)
    local other = next_turn(worker.offers, job)
    if not other or not outranks(other, job) then
        return false
    end
    local asked = PREFIX .. 'queue:asked:' .. other.lane
    if redis.call('SCARD', asked) < MAX_ASKED and redis.call('SADD', asked, job.id) == 1 then
        redis.call('PEXPIRE', asked, ASKED_MS)
    end
    return redis.call('SISMEMBER', asked, job.id) == 1
end

local function renew_lease(job, worker)
    if NOW_MS - job.charged_ms >= renew_after_ms then
        charge_slot_time(job, NOW_MS - job.charged_ms, 0)
        job_update(job, {charged_ms = NOW})
        redis.call('ZADD', LEASES, 'XX', NOW_MS + lease_ms, job.id)
    end
    if job.stop then
        return 'cancelled'
    end
    local contested = worker and not has_free_slot and worker_is_claiming(worker)
    return contested and should_yield(job, worker) and 'yield' or 'ok'
end

return with_chores(function()
    local worker = worker_load(id)
    if worker then
        renew_worker(worker)
    end
    local reply = {worker and (worker.held == '1' and 2 or 1) or 0}
    for i = FIRST_LEASE, #ARGV, 2 do
        local job = leased_job(ARGV[i], ARGV[i + 1], FIELDS)
        reply[#reply + 1] = job and renew_lease(job, worker) or 'lost'
    end
    return reply
end)
