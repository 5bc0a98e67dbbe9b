#!lua flags=allow-oom
-- Reads an episode, and may close it and stop its jobs in the same step. ARGV: its id, the caller
-- that it must belong to or "", and 1 to close it.
-- Returns {"ok", now_ms, the record's fields}, {"missing"} or {"newer"}.
--include scheduler/lua/lib/stopping.lua

local id, owner = ARGV[1], ARGV[2]
local record = episode_key(PREFIX, id)
local episode = hash_table(record)
if not episode or (owner ~= '' and owner ~= 'key:' .. episode.key) then
    return {'missing'}
elseif tonumber(episode.format) > RECORD_FORMAT then
    return {'newer'}
end
if ARGV[3] == '1' and not episode.closed_ms then
    redis.call('HSET', record, 'closed_ms', NOW_MS)
    redis.call('ZADD', PREFIX .. 'episodes:' .. episode.key, 'XX', 'LT', NOW_MS, id)
    stop_episode_jobs(id)
end
return {'ok', NOW_MS, redis.call('HGETALL', record)}
