#!lua flags=allow-oom
-- Stores a pass's last batch and closes its lease. ARGV: those of store_batch, then why it ended,
-- a message, 1 if the sandbox was warm, 1 if the job had no part in a failure, and the manifest's
-- hash or "".
-- Returns "ok", or "lost" (which a repeat also gets).
--include scheduler/lua/lib/records.lua

return serve(function()
    local job, changes = store_batch()
    if not job then
        return 'lost'
    end
    changes.warm, changes.blameless = ARGV[11] == '1' and '1', ARGV[12] == '1' and '1'
    changes.manifest_sha256 = ARGV[13] ~= '' and ARGV[13] or nil
    pass_close(job, ARGV[9], ARGV[10], NOW_MS, changes)
    return 'ok'
end)
