"""A worker's life: taking turns, cancelling, stopping and dying."""

import shutil
import signal

import pytest

from stack import IMAGES, PREFIX, io_tests, job, verdicts, wait_for

FOREVER = {"wall_ms": 180_000}
NAPS = "import time\nseconds = input()\ntime.sleep(float(seconds))\nprint(seconds)"


def naps(*seconds):
    return job(NAPS, limits=FOREVER, tests=io_tests(*[(f"{n}\n", f"{n}\n") for n in seconds]))


def endings(result):
    return [each["ended"] for each in result["passes"]]


def wait_settled(api, job_id, count):
    def settled():
        return sum(test["verdict"] == "accepted" for test in api.get(job_id)["tests"]) >= count
    wait_for(settled, f"{count} settled tests")


def expire_lease(stack, job_id):
    """As if the lease had run out. No other worker may be there to take the job."""
    def requeued():  # A last heartbeat may have been on its way.
        stack.redis.zadd(f"{PREFIX}queue:leases", {job_id: 0}, xx=True)
        return stack.redis.hget(f"{PREFIX}job:{job_id}", "phase") == b"waiting"

    wait_for(requeued, "the lease to be reaped")


@pytest.fixture(scope="module")
def api(module_stack):
    """A broker and a scheduler, but no worker."""
    module_stack.scheduler()
    return module_stack.broker()


def test_cancelling_frees_the_slot_and_logs_hold_no_text_of_a_job(api, start_worker):
    worker = start_worker()
    ready = worker.wait_event("ready")
    assert (ready["slots"], ready["languages"]) == (1, ["python"])
    assert ready["runtime"] and ready["cgroup"]

    stuck = api.submit(naps(0, 3600))
    wait_settled(api, stuck, 1)
    assert api.call("DELETE", f"/v1/jobs/{stuck}").status in (200, 202)
    assert verdicts(api.result(stuck)) == ["accepted", "cancelled"]

    private = job("print(input() + 'quince')  # damson", tests=io_tests(("medlar", "sloe")))
    assert api.run(private)["verdict"] == "wrong_answer"
    assert worker.stop() == 0
    assert [event["ended"] for event in worker.events("pass_ended")] == ["cancelled", "completed"]
    assert not [word for word in ("quince", "damson", "medlar", "sloe") if word in worker.text()]


@pytest.mark.parametrize("grace_ms, signals", [(50, 1), (3_600_000, 2)])
def test_a_stopped_worker_hands_its_pass_back(api, start_worker, grace_ms, signals):
    worker = start_worker({"worker.drain_ms": grace_ms})
    job_id = api.submit(naps(0, 3600))
    wait_settled(api, job_id, 1)
    for _ in range(signals):
        worker.child.send_signal(signal.SIGTERM)
        worker.wait_event("draining")
    assert worker.child.wait(120) == 0
    wait_for(lambda: endings(api.get(job_id)) == ["drained"], "the pass to be handed back")
    assert api.get(job_id)["state"] != "done"
    api.call("DELETE", f"/v1/jobs/{job_id}")
    assert verdicts(api.result(job_id)) == ["accepted", "cancelled"]


def test_a_pass_that_ends_within_the_grace_is_not_handed_back(api, start_worker):
    worker = start_worker({"worker.drain_ms": 3_600_000})
    job_id = api.submit(naps(0, 0.5))
    wait_settled(api, job_id, 1)
    assert worker.stop() == 0
    assert endings(api.result(job_id)) == ["completed"]


def test_a_pass_past_its_deadline_still_gets_somewhere(api, start_worker):
    start_worker({"worker.pass_deadline_ms": 1})
    result = api.run(naps(0, 0))
    assert verdicts(result) == ["accepted", "accepted"]
    assert endings(result) == ["pass_deadline", "completed"]


def test_a_long_job_yields_to_another_caller(api, module_stack, start_worker):
    start_worker({"worker.quantum_ms": 0})
    other = api.with_key(module_stack.key("other", "service"))
    long_job = api.submit(naps(*[0.2] * 900))
    wait_settled(api, long_job, 1)
    assert other.run(naps(0))["verdict"] == "accepted"
    wait_for(lambda: endings(api.get(long_job))[:1] == ["yielded"], "the pass to be reconciled")
    api.call("DELETE", f"/v1/jobs/{long_job}")
    api.result(long_job)


def altered_images(folder, language, old, new):
    """A language's image under its own digest, but with a change in its language.yaml."""
    real, image = IMAGES / language, folder / "images" / language
    image.mkdir(parents=True)
    for name in ("rootfs", "image.json"):
        (image / name).symlink_to(real / name)
    description = (real / "language.yaml").read_text()
    assert old in description
    (image / "language.yaml").write_text(description.replace(old, new, 1))
    return image.parent


def test_a_killed_workers_job_ends_on_another_with_the_right_verdicts(api, module_stack,
                                                                      start_worker, tmp_path):
    source = """import os, time
word = input()
if word == "wait" and "MARKED" in os.environ:
    time.sleep(3600)
print(1 // (word != "crash"))"""
    tests = io_tests(("a", "2"), ("b", "1"), ("wait", "1"), ("crash", "1"), ("c", "2"), ("d", "1"))
    images = altered_images(tmp_path, "python", "env: {", "env: {MARKED: here, ")
    first = start_worker({"worker.images": images})
    job_id = api.submit(job(source, limits=FOREVER, tests=tests))
    wait_settled(api, job_id, 1)
    first.kill()
    expire_lease(module_stack, job_id)
    start_worker(data_dir=first.data_dir)

    result = api.result(job_id)
    assert verdicts(result) == ["wrong_answer", "accepted", "accepted", "runtime_error",
                                "wrong_answer", "accepted"]
    assert [test["pass"] for test in result["tests"]] == [1, 1, 2, 2, 2, 2]
    assert endings(result) == ["worker_lost", "completed"]


def test_a_program_that_does_not_compile_again_is_not_blamed(api, start_worker, tmp_path):
    source = """#include <stdio.h>
        #include <unistd.h>
        int main(void) { if (getchar() == 'w') pause(); }"""
    first = start_worker({"worker.drain_ms": 0}, languages="c")
    job_id = api.submit(job(source, "c", FOREVER, tests=io_tests(("-", ""), ("w", ""))))
    wait_settled(api, job_id, 1)
    assert first.stop() == 0
    images = altered_images(tmp_path, "c", "/usr/bin/gcc", "/usr/bin/gcc, --no-such-option")
    start_worker({"worker.images": images}, languages="c")

    result = api.result(job_id)
    assert verdicts(result) == ["accepted", "internal_error"] and result["compile"]["ok"]
    assert endings(result) == ["drained"] + ["sandbox_failed"] * 3
    assert "but not again" in result["message"]


def test_a_worker_that_wakes_without_its_lease_drops_the_pass(api, module_stack, start_worker):
    worker = start_worker()
    job_id = api.submit(naps(0, 3600))
    wait_settled(api, job_id, 1)
    worker.child.send_signal(signal.SIGSTOP)
    expire_lease(module_stack, job_id)
    assert endings(api.get(job_id)) == ["worker_lost"]
    api.call("DELETE", f"/v1/jobs/{job_id}")
    assert verdicts(api.result(job_id)) == ["accepted", "cancelled"]
    worker.child.send_signal(signal.SIGCONT)
    assert worker.wait_event("pass_ended")["ended"] == "worker_lost"
    assert api.run(naps(0))["verdict"] == "accepted"


def test_a_worker_whose_sandboxes_do_not_boot_says_so_and_recovers(api, module_stack, start_worker):
    runsc, outage = module_stack.folder / "runsc", module_stack.folder / "outage"
    runsc.write_text(f"""#!/bin/sh
        if [ -e {outage} ]; then echo "out of order" >&2; exit 1; fi
        exec {shutil.which("runsc")} "$@"
    """)
    runsc.chmod(0o755)
    worker = start_worker({"worker.runsc": runsc, "worker.pool_total": 0})
    outage.touch()
    for _ in range(3):
        api.submit(naps(0))
    assert "out of order" in worker.wait_event("trouble")["message"]
    outage.unlink()
    worker.wait_event("recovered")
    assert api.run(naps(0))["verdict"] == "accepted"
