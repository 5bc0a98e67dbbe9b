-- Which workers claim. Only those count towards the fleet's slots and profiles.
--include scheduler/lua/lib/lanes.lua

local function worker_set_claiming(id, worker, claiming)
    local peers = PREFIX .. 'fleet:members:' .. worker.profile
    if claiming and redis.call('SADD', peers, id) == 1 then
        total_add('slots', worker.slots)
        redis.call('HSET', PROFILES, worker.profile, worker.offers)
    elseif not claiming and redis.call('SREM', peers, id) == 1 then
        total_add('slots', 0 - worker.slots)
        if redis.call('EXISTS', peers) == 0 then
            redis.call('HDEL', PROFILES, worker.profile)
            redis.call('DEL', bell_key(worker.profile))
        end
    end
end

-- Returns what a claim or a heartbeat needs of a worker, or nil.
local function worker_load(id)
    local stored = redis.call('HMGET', worker_key(id), 'profile', 'offers', 'slots', 'runtime',
        'trouble', 'draining', 'held')
    return stored[1] and {profile = stored[1], offers = stored[2], slots = stored[3],
        runtime = stored[4], trouble = stored[5], draining = stored[6], held = stored[7]} or nil
end

local function worker_is_claiming(worker)
    return worker.trouble == '' and worker.draining == '0' and worker.held ~= '1'
end

-- Rings for the next worker of this one's kind, if there is work that they can take.
local function worker_pass_on(worker)
    if next_turn(worker.offers) and redis.call('HEXISTS', PROFILES, worker.profile) == 1 then
        ring(bell_key(worker.profile))
    end
end

local function worker_remove(id)
    local worker = worker_load(id)
    if worker then
        worker_set_claiming(id, worker, false)
    end
    redis.call('DEL', worker_key(id))
    redis.call('ZREM', WORKERS, id)
end
