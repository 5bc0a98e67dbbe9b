"""The queue while Redis is full, forgets its scripts, restarts or refuses a command."""

from queue_rig import Rig, endings, job_of
from scripted_worker import run_script
from stack import PREFIX, verdicts, wait_for


def test_a_full_redis_refuses_new_jobs_and_still_drains(stack):
    rig = Rig(stack)
    ids = [rig.api.submit(job_of(2)) for _ in range(3)]
    stack.redis.config_set("maxmemory", 1)
    refused = rig.api.call("POST", "/v1/jobs", job_of(1))
    assert (refused.status, refused.body["error"]["code"]) == (503, "redis_full")
    lease = rig.worker.claim()
    lease.post(0)
    lease.end("yielded")
    with rig.worker.serving():
        assert [rig.api.result(job_id)["verdict"] for job_id in ids] == ["accepted"] * 3
    stack.redis.config_set("maxmemory", 0)
    rig.api.submit(job_of(1))


def test_forgotten_scripts_are_sent_again(stack):
    rig = Rig(stack)
    for _ in range(2):
        job_id = rig.api.submit(job_of(1))
        rig.worker.claim().finish()
        assert rig.api.result(job_id)["verdict"] == "accepted"
        stack.redis.script_flush()


def test_waiting_and_running_jobs_survive_a_restart(stack):
    rig = Rig(stack)
    stack.redis.config_set("appendfsync", "always")
    running, waiting = rig.api.submit(job_of(2)), rig.api.submit(job_of(1))
    lease = rig.worker.claim()
    lease.post(0, "wrong_answer")
    stack.redis_process.kill()
    stack.start_redis()
    assert lease.finish() == "ok"
    rig.worker.claim().finish()
    wait_for(lambda: rig.field(waiting, "phase") == rig.field(running, "phase") == "done")
    for job_id in (running, waiting):
        wait_for(lambda: rig.api.call("GET", f"/v1/jobs/{job_id}").status == 200, "the broker")
    assert verdicts(rig.api.result(running)) == ["wrong_answer", "accepted"]
    assert endings(rig.api.result(running)) == ["completed"]


def test_leases_that_ran_out_during_an_outage_get_time_to_be_renewed(stack):
    rig = Rig(stack, scheduler=False)
    rig.api.submit(job_of(1))
    rig.expire(rig.worker.claim())
    pulse = f"{PREFIX}fleet:pulse"
    stack.redis.hset(pulse, "at_ms", 1)
    assert run_script(stack.redis, "scheduler_tick", 300000, 0)[0] == 0
    assert rig.pulse("grace_until_ms") > rig.pulse()
    stack.redis.delete(pulse)
    assert run_script(stack.redis, "scheduler_tick", 300000, 0)[0] == 1


def test_evidence_that_redis_lost_is_run_again_unblamed(stack):
    rig = Rig(stack)
    job_id = rig.api.submit(job_of(2))
    for _ in range(3):
        lease = rig.worker.claim()
        lease.batches += 1
        assert lease.post(1) == "lost"
    rig.worker.claim().finish()
    assert verdicts(rig.api.result(job_id)) == ["accepted"] * 2


def test_a_limit_whose_evidence_redis_lost_is_not_laid_on_another_test(stack):
    rig = Rig(stack)
    job_id = rig.api.submit(job_of(2))
    lease = rig.worker.claim()
    lease.batches += 1  # It held the first test's success and the second's time limit.
    assert lease.end("time_limit") == "lost"
    again = rig.worker.claim()
    assert again.tests == [0, 1]
    again.finish()
    assert endings(rig.api.result(job_id)) == ["worker_lost", "completed"]


def test_the_append_only_file_loses_the_source_at_its_scheduled_rewrite(stack):
    rig = Rig(stack, scheduler=False)
    stack.redis.config_set("rdbcompression", "no")

    def on_disk():
        try:
            return any(b"MARKED-SOURCE" in path.read_bytes()
                       for path in (stack.folder / "appendonlydir").iterdir())
        except FileNotFoundError:  # A rewrite replaced the files meanwhile.
            return True
    job_id = rig.api.submit(job_of(1, "MARKED-SOURCE"))
    wait_for(on_disk, "the source to be written")
    rig.worker.claim().finish()
    stack.scheduler({"scheduler.aof_rewrite_s": 1})
    rig.api.result(job_id)
    wait_for(lambda: not on_disk(), "the source to leave the disk")


def test_a_refused_rewrite_and_an_evicting_redis_are_warnings(stack):
    stack.redis.config_set("maxmemory-policy", "volatile-lru")
    stack.change_user("scheduler", "-bgrewriteaof")
    rig = Rig(stack, {"scheduler.aof_rewrite_s": 1})
    assert "noeviction" in rig.scheduler.wait_event("redis_may_evict")["message"]
    rig.scheduler.wait_event("aof_rewrite_refused")
    job_id = rig.api.submit(job_of(1))
    rig.worker.claim().finish()
    assert rig.api.result(job_id)["verdict"] == "accepted"
