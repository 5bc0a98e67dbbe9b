#!lua flags=allow-oom
-- Puts a job's open tests back. ARGV: those of undecided_job, then the round, the tests in the
-- order to run them, and 1 if the first was starved before. Returns 1 if this decision holds.
--include scheduler/lua/lib/decision.lua

local job, repeated = undecided_job({'phase', 'step', 'stop', 'format', 'class', 'caller', 'tier',
    'language', 'image', 'checker', 'needs', 'place'})
if not job then
    return repeated and 1 or 0
end
store_decision(job, {})
local changes = {round = ARGV[6], todo = ARGV[7], starved = ARGV[8] == '1' and 1}
if job.stop then -- It was asked to stop while the scheduler decided.
    hand_to_scheduler(job, changes)
else
    changes.phase, changes.queued_ms = 'waiting', NOW_MS
    job_update(job, changes)
    enqueue(job)
end
job_announce(job.id)
return 1
