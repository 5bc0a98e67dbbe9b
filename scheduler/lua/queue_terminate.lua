#!lua flags=allow-oom
-- ARGV: a caller, and an episode or "". Stops all of the episode's jobs; without one, those of the
-- caller's that run or are between two passes.
--include scheduler/lua/lib/stopping.lua

if ARGV[2] ~= '' then
    stop_episode_jobs(ARGV[2])
else
    stop_jobs(redis.call('ZRANGE', LEASES, 0, -1), ARGV[1])
    stop_jobs(redis.call('ZRANGE', DUE, 0, -1), ARGV[1])
end
return 'ok'
