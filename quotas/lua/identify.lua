-- All that a broker needs in order to identify a caller.
-- ARGV: a key's SHA-256 or ''; for an anonymous caller a random text, else ''.
-- Returns {now_ms, the settings' fields, the key's fields, the day's nonce or '', and for an
-- episode's token that episode's fields}.
--include core/lua/lib/calls.lua
--include quotas/lua/lib/records.lua
--include quotas/lua/lib/episodes.lua

local prefix = KEYS[1]
local DAY_MS = 86400000
local now_ms = records_now_ms()

local function look_up(key_hash, candidate)
    local id = key_hash ~= '' and redis.call('GET', prefix .. 'keyhash:' .. key_hash)
    local episode_id = not id and key_hash ~= '' and
        redis.call('GET', prefix .. 'episodehash:' .. key_hash)
    local episode = episode_id and redis.call('HGETALL', episode_key(prefix, episode_id)) or {}
    id = id or episode_id and redis.call('HGET', episode_key(prefix, episode_id), 'key')
    local key = id and redis.call('HGETALL', prefix .. 'key:' .. id) or {}

    local nonce = ''
    if candidate ~= '' and redis.call('HGET', prefix .. 'settings', 'anonymous.enabled') == '1' then
        local day = math.floor(now_ms / DAY_MS)
        local name = prefix .. 'anonymous-day:' .. day
        nonce = redis.call('GET', name)
        if not nonce then
            nonce = candidate
            redis.call('SET', name, nonce, 'PXAT', records_digits((day + 1) * DAY_MS))
        end
    end
    return {now_ms, redis.call('HGETALL', prefix .. 'settings'), key, nonce, episode}
end

local answers = {}

return serve(function()
    local who = ARGV[2] ~= '' and 'anonymous' or ARGV[1]
    answers[who] = answers[who] or look_up(ARGV[1], ARGV[2])
    return answers[who]
end)
