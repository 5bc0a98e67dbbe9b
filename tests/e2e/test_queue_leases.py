"""A real worker's leases, while it is paused, or Redis restarts or refuses its evidence."""

import os
import signal
import time

import pytest

from queue_rig import Rig, endings
from stack import PREFIX, job, verdicts, wait_for

NAPPER = "import time; time.sleep(int(input()))"
LONG = {"wall_ms": 300000}
POST_EVERY_S = 0.05
MARK_BYTES = 19


@pytest.fixture
def rig(stack):
    made = Rig(stack)
    made.real_worker = stack.worker({"queue.lease_ms": 600000}, slots=1)
    return made


def start_long_job(rig):
    """Returns once the first test has settled. The second sleeps for good."""
    tests = [{"id": "short", "stdin": "0"}, {"id": "long", "stdin": "3600"}]
    job_id = rig.api.submit(job(NAPPER, limits=LONG, tests=tests))
    wait_for(lambda: verdicts(rig.api.get(job_id))[0], "the first test")
    return job_id


def test_a_worker_that_was_paused_past_its_lease_drops_the_pass_and_works_on(rig):
    job_id = start_long_job(rig)
    os.kill(rig.real_worker.pid, signal.SIGSTOP)

    def reaped():
        rig.redis.zadd(f"{PREFIX}queue:leases", {job_id: 0}, xx=True)
        return rig.field(job_id, "phase") == "waiting"
    wait_for(reaped, "the lease to be reaped")
    rig.api.call("DELETE", f"/v1/jobs/{job_id}")
    ended = rig.api.result(job_id)
    assert (verdicts(ended), endings(ended)) == (["ok", "cancelled"], ["worker_lost"])

    os.kill(rig.real_worker.pid, signal.SIGCONT)
    large_input = "x" * 600000
    after = rig.api.run(job("print(len(input()))", stdin=large_input))
    assert after["tests"][0]["stdout"]["text"] == "600000\n"
    assert rig.api.get(job_id) == ended


def test_quick_tests_are_posted_together_and_none_waits_for_a_slow_one(rig):
    source = "def f(spins):\n    while spins:\n        pass\n    sum(range(30000))\n"
    tests = [{"args": [False]}] * 500 + [{"args": [True]}]
    started = time.monotonic()
    job_id = rig.api.submit(job(source, function="f", tests=tests,
                                limits={**LONG, "cpu_ms": 300000}))
    wait_for(lambda: rig.redis.strlen(f"{PREFIX}job:{job_id}:marks") == 500 * MARK_BYTES,
             "all but the endless test")
    posts = rig.redis.llen(f"{PREFIX}job:{job_id}:evidence")
    assert 1 <= posts <= 2 + (time.monotonic() - started) / POST_EVERY_S


def test_a_pass_goes_on_through_a_restart_of_redis(rig):
    rig.redis.config_set("appendfsync", "always")
    job_id = start_long_job(rig)
    rig.stack.redis_process.kill()
    rig.stack.start_redis()
    wait_for(lambda: rig.api.call("DELETE", f"/v1/jobs/{job_id}").status < 300, "the broker")
    result = rig.api.result(job_id)
    assert (verdicts(result), endings(result)) == (["ok", "cancelled"], ["cancelled"])
    assert rig.api.run(job("print(1)"))["verdict"] == "ok"


def test_evidence_that_redis_keeps_refusing_does_not_hold_the_job(rig):
    rig.stack.change_user("worker", "-append")
    job_id = rig.api.submit(job("print(1)"))
    assert job_id in rig.real_worker.wait_event("lease_given_up")["message"]
    rig.stack.change_user("worker", "+append")

    def done():
        if rig.field(job_id, "pass") == "1":
            rig.redis.zadd(f"{PREFIX}queue:leases", {job_id: 0}, xx=True)
        return rig.field(job_id, "phase") == "done"
    wait_for(done, "the job to end")
    result = rig.api.result(job_id)
    assert (result["verdict"], endings(result)[0]) == ("ok", "worker_lost")
