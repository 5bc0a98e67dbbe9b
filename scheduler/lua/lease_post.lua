#!lua flags=allow-oom
-- Stores a batch of evidence, once. ARGV: see store_batch. Returns "ok" or "lost".
--include scheduler/lua/lib/records.lua

return serve(function()
    local job, changes = store_batch()
    if not job then
        return 'lost'
    end
    job_update(job, changes)
    return 'ok'
end)
