"""A worker drains when the machine is about to be taken away. The notices come from a mock."""

import pytest

from metadata_mock import GROUP, SPOT, MetadataMock
from stack import io_tests, job, stockade, verdicts, wait_for

NAPS = job("import time\ntime.sleep(float(input()))", limits={"wall_ms": 180_000},
           tests=io_tests(("0\n", ""), ("3600\n", "")))


@pytest.fixture(scope="module")
def api(module_stack):
    module_stack.scheduler()
    return module_stack.broker()


@pytest.fixture
def metadata():
    mock = MetadataMock()
    yield mock
    mock.close()


def watching(metadata):
    return {"worker.notice_url": metadata.url, "worker.notice_poll_ms": 100, "worker.drain_ms": 0}


@pytest.mark.parametrize("kind, path, body", [
    ("spot_interruption", SPOT, '{"action": "terminate", "time": "2030-01-01T00:00:00Z"}'),
    ("scale_in", GROUP, "Terminated"),
])
def test_a_notice_hands_the_running_pass_back(api, start_worker, metadata, kind, path, body):
    worker = start_worker(watching(metadata))
    job_id = api.submit(NAPS)
    wait_for(lambda: verdicts(api.get(job_id))[0] == "accepted", "the first test")
    wait_for(lambda: (GROUP, 200) in metadata.seen, "a whole poll")
    assert not worker.events("draining")

    metadata.answers[path] = (200, body)
    assert worker.child.wait(120) == 0
    assert [event["kind"] for event in worker.events("notice")] == [kind]
    wait_for(lambda: [each["ended"] for each in api.get(job_id)["passes"]] == ["drained"])
    assert api.get(job_id)["state"] != "done"
    api.call("DELETE", f"/v1/jobs/{job_id}")


def test_a_failing_service_is_logged_once_and_drains_nothing(api, start_worker, metadata):
    worker = start_worker(watching(metadata))
    faults = [(SPOT, (500, "Terminated")), ("/latest/api/token", (403, "")),
              ("/latest/api/token", (200, "x" * 5000))]
    for count, (path, answer) in enumerate(faults, 1):
        metadata.seen.clear()
        metadata.answers[path] = answer
        wait_for(lambda: metadata.seen.count((path, answer[0])) >= 4, "several polls")
        del metadata.answers[path]
        wait_for(lambda: len(worker.events("notices_available")) >= count, "the recovery")
    changes = [each["event"] for each in worker.events() if each["event"].startswith("notices_")]
    assert set(changes[::2]) == {"notices_unavailable"}
    assert set(changes[1::2]) == {"notices_available"}
    assert api.run(job("print(1)"))["verdict"] == "ok"
    assert not worker.events("draining")


@pytest.mark.parametrize("url", ["127.0.0.1", "https://127.0.0.1", "http://localhost",
                                 "http://127.0.0.1/latest", "http://[", "http://a@127.0.0.1"])
def test_a_bad_address_is_refused_at_the_start(module_stack, url):
    done = stockade("worker", "--redis", module_stack.redis_url, "--data-dir",
                    module_stack.folder / "refused", "--set", f"worker.notice_url={url}")
    assert done.returncode == 2
    assert "worker.notice_url must be" in done.stderr
