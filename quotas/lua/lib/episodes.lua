-- What the scripts of episode tokens share. Each key expires a day after its episode would.
--
-- episode:ID        hash: format, id, key (its id), digest, languages and datasets (words), runs,
--                   used, created_ms, expires_ms, closed_ms?
-- episode:ID:jobs   set of the ids of its jobs
-- episodehash:HASH  the id of the episode whose token has that SHA-256
-- episodes:KEY      a key's episodes, scored by when they end or ended

local function episode_key(prefix, id)
    return prefix .. 'episode:' .. id
end

-- Returns the code and the message of a refusal, or nil if the episode may have one more job. A
-- repeated request takes no run, but needs an open episode too.
local function episode_check(prefix, id, now_ms, repeated)
    local found = redis.call('HMGET', episode_key(prefix, id), 'expires_ms', 'closed_ms', 'used',
        'runs')
    if found[2] then
        return 'episode_closed', 'this episode was closed'
    elseif not found[1] or tonumber(found[1]) <= now_ms then
        return 'episode_expired', 'this episode has expired'
    elseif not repeated and tonumber(found[3]) >= tonumber(found[4]) then
        return 'episode_spent', 'this episode has had all of its runs (' .. found[4] .. ')'
    end
    return nil
end

local function episode_charge(prefix, id, job_id)
    local key = episode_key(prefix, id)
    redis.call('HINCRBY', key, 'used', 1)
    redis.call('SADD', key .. ':jobs', job_id)
    redis.call('PEXPIRE', key .. ':jobs', redis.call('PTTL', key))
end
