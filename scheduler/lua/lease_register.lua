#!lua flags=allow-oom
-- Makes a worker known. ARGV: worker id, lease_ms, slots, profile (a digest of the offers), offers
-- ("TIER/LANGUAGE TIER/LANGUAGE@IMAGE ..."), runtime, description, draining (0 or 1), trouble,
-- and 1 if it last heard that an operator drained it.
--include scheduler/lua/lib/fleet.lua
--include scheduler/lua/lib/stats.lua

local id = ARGV[1]
local held = redis.call('HGET', worker_key(id), 'held') or
    redis.call('HGET', lost_key(id), 'held') or ARGV[10] or '0'
worker_remove(id)
redis.call('ZREM', STATS_LOST, id)
redis.call('HSET', worker_key(id), 'format', RECORD_FORMAT, 'slots', ARGV[3], 'profile', ARGV[4],
    'offers', ' format/1 format/' .. JOB_RECORD_FORMAT .. ' ' .. ARGV[5] .. ' ',
    'runtime', ARGV[6], 'description', ARGV[7], 'draining', ARGV[8],
    'trouble', ARGV[9], 'held', held)
redis.call('ZADD', WORKERS, NOW_MS + ARGV[2], id)
local worker = worker_load(id)
worker_set_claiming(id, worker, worker_is_claiming(worker))
return 1
