#!lua
-- ARGV: the key's id, the episode's id, the token's SHA-256, languages, data sets, runs, and the
-- lifetime in seconds. Returns {"ok", now_ms, the record's fields} or {"full", the bound}.
--include quotas/lua/lib/records.lua
--include quotas/lua/lib/episodes.lua

local MAX_OPEN, MAX_ENDED, KEPT_MS = 1000, 1000, 86400000

local prefix, key_id, id, digest = KEYS[1], ARGV[1], ARGV[2], ARGV[3]
local now_ms, all = records_now_ms(), prefix .. 'episodes:' .. key_id

local ended = redis.call('ZCOUNT', all, '-inf', records_digits(now_ms))
if redis.call('ZCARD', all) - ended >= MAX_OPEN then
    return {'full', MAX_OPEN}
end
for _ = MAX_ENDED, ended do
    local oldest = episode_key(prefix, redis.call('ZPOPMIN', all)[1])
    redis.call('UNLINK', oldest, oldest .. ':jobs',
        prefix .. 'episodehash:' .. (redis.call('HGET', oldest, 'digest') or ''))
end

local key_expires_ms = tonumber(redis.call('HGET', prefix .. 'key:' .. key_id, 'expires_ms'))
local expires_ms = math.min(now_ms + ARGV[7] * 1000, key_expires_ms or math.huge)
local record, gone_ms = episode_key(prefix, id), records_digits(expires_ms + KEPT_MS)
redis.call('HSET', record, 'format', 1, 'id', id, 'key', key_id, 'digest', digest,
    'languages', ARGV[4], 'datasets', ARGV[5], 'runs', ARGV[6], 'used', 0,
    'created_ms', records_digits(now_ms), 'expires_ms', records_digits(expires_ms))
redis.call('PEXPIREAT', record, gone_ms)
redis.call('SET', prefix .. 'episodehash:' .. digest, id, 'PXAT', gone_ms)
redis.call('ZADD', all, records_digits(expires_ms), id)
if redis.call('PTTL', all) < expires_ms + KEPT_MS - now_ms then
    redis.call('PEXPIREAT', all, gone_ms)
end
return {'ok', now_ms, redis.call('HGETALL', record)}
