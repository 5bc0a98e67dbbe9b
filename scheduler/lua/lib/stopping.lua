-- Stopping many jobs at once, whether they wait or run.
--include scheduler/lua/lib/passes.lua
--include quotas/lua/lib/episodes.lua

-- With a caller, only that one's.
local function stop_jobs(ids, caller)
    for _, id in ipairs(ids) do
        local brief = redis.call('HMGET', job_key(id), 'phase', 'caller')
        local job = brief[1] and brief[1] ~= 'done' and (not caller or brief[2] == caller) and
            job_load(id)
        if job and not job_is_newer(job) then
            job_stop(job, 'cancelled')
        end
    end
end

local function stop_episode_jobs(id)
    local jobs = episode_key(PREFIX, id) .. ':jobs'
    stop_jobs(redis.call('SMEMBERS', jobs))
    redis.call('UNLINK', jobs)
end
