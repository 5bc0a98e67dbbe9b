"""Upgrades from each release, which `make test-upgrade` builds from the repository's history."""

import os
import subprocess
import threading
from pathlib import Path

import pytest

from stack import (IMAGES, PREFIX, ROOT, STOCKADE, Api, Process, environment, io_tests, job,
                   verdicts, wait_for)

COMMITS = [line for line in (ROOT / "tests" / "releases.txt").read_text().splitlines()
           if not line.startswith("#")]
DOUBLE = "print(2 * int(input()))"
TESTS = io_tests(("1\n", "2\n"), ("2\n", "5\n"), ("3\n", "6\n"))
VERDICTS = ["accepted", "wrong_answer", "accepted"]
FUNCTION = job("def f(x): return x + 1", function="f", tests=[{"args": [1], "returns": 2}])
ROOMY_USER = {"daily": 123456, "per_minute": 100000, "max_cpu_ms": 60000, "max_wall_ms": 180000}


@pytest.fixture(params=COMMITS, ids=lambda commit: commit[:8])
def release(request):
    """The folder that holds the release's program and images."""
    return Path(os.environ["RELEASES"]) / request.param / "build"


def made(api, path, body):
    reply = api.call("POST", path, body)
    assert reply.status < 300, reply.body
    return reply.body["id"]


class Stored:
    """One of everything that a release keeps."""

    def __init__(self, admin):
        assert admin.call("PATCH", "/v1/settings", {"user": ROOMY_USER}).status == 200
        user = admin.new_caller("ada")
        self.user_key = user.key
        blob = made(user, "/v1/blobs", b"21\n")
        self.suite = made(user, "/v1/suites",
                          {"tests": [{"id": "a", "stdin_blob": blob, "expected": "42\n"}]})
        self.example = made(admin, "/v1/examples", job("print('published')"))
        self.results = [user.run(body) for body in (job(DOUBLE, tests=TESTS), FUNCTION)]
        self.repeated = self.repeat(user)
        self.batch = made(user, "/v1/batches", {"jobs": [job(DOUBLE, tests=TESTS)] * 2})

    @staticmethod
    def repeat(user):
        return user.call("POST", "/v1/jobs", job("pass"), {"Idempotency-Key": "once"}).body["id"]

    def check(self, admin):
        user = admin.with_key(self.user_key)
        assert admin.call("GET", "/v1/settings").body["user"]["daily"] == ROOMY_USER["daily"]
        for result in self.results:
            assert_holds(user.get(result["id"]), result)
        assert self.repeat(user) == self.repeated
        assert verdicts(user.run(job(DOUBLE, suite=self.suite))) == ["accepted"]
        assert verdicts(user.run(FUNCTION)) == ["accepted"]
        for entry in user.call("GET", f"/v1/batches/{self.batch}").body["jobs"]:
            assert verdicts(user.result(entry["id"])) == VERDICTS
        example = user.call("POST", f"/v1/examples/{self.example}/run?wait=120").body
        assert example["tests"][0]["stdout"]["text"] == "published\n"
        assert admin.call("GET", "/v1/stats").status == 200


def assert_holds(now, before):
    """An answer may gain members, and nothing else."""
    if isinstance(before, dict):
        for name, value in before.items():
            assert_holds(now[name], value)
    elif isinstance(before, list):
        for pair in zip(now, before, strict=True):
            assert_holds(*pair)
    else:
        assert now == before


def test_a_data_folder_opens_whole_with_its_waiting_jobs(release, tmp_path):
    def serve(program, images, name):
        process = Process([program, "serve", "--listen", "127.0.0.1:0", "--data-dir",
                           tmp_path / "data", "--set", "worker.languages=python",
                           "--set", f"worker.images={images}", "--set", "worker.drain_ms=0"],
                          tmp_path / name)
        started.append(process)
        port = process.wait_event("ready")["port"]
        return Api(port, (tmp_path / "data" / "admin.key").read_text().strip(), process)

    started = []
    try:
        old = serve(release / "stockade", release / "images", "old.log")
        stored = Stored(old)
        slow = job(f"import time\ntime.sleep(0.5)\n{DOUBLE}", tests=TESTS)
        waiting = [old.submit(slow) for _ in range(8)]
        assert old.process.stop() == 0

        new = serve(STOCKADE, release / "images", "new.log")
        stored.check(new)
        assert [verdicts(new.result(job_id)) for job_id in waiting] == [VERDICTS] * 8
        assert new.process.stop() == 0
        stored.check(serve(STOCKADE, IMAGES, "new-images.log"))
    finally:
        for process in started:
            process.stop()


class Client(threading.Thread):
    """Runs one job after another through whichever broker is current."""

    def __init__(self, api):
        super().__init__(daemon=True)
        self.api, self.seen, self.done = api, [], False
        self.start()

    def run(self):
        while not self.done and len(self.seen) < 2000:
            self.seen.append(verdicts(self.api.run(job(DOUBLE, tests=TESTS))))

    def wait_for_jobs(self):
        count = len(self.seen)
        wait_for(lambda: len(self.seen) >= count + 3, "three more jobs")


def test_roles_are_replaced_one_by_one_under_load(release, stack):
    stack.settings["queue.lease_ms"] = 120_000
    stack.binary = release / "stockade"
    key = subprocess.run([stack.binary, "key", "add", "first", "--kind", "admin", "--redis",
                          stack.redis_url], env=environment(), capture_output=True, text=True,
                         check=True).stdout.strip()
    images = {"worker.images": release / "images", "worker.drain_ms": 0}
    scheduler, worker, old = stack.scheduler(), stack.worker(images), stack.broker().with_key(key)
    stored = Stored(old)
    client = Client(old)

    # Each new role first works beside the old ones, and then without its own predecessor.
    stack.binary = STOCKADE
    stack.scheduler()
    client.wait_for_jobs()
    assert scheduler.stop() == 0
    client.wait_for_jobs()
    client.api = new = stack.broker().with_key(key)
    client.wait_for_jobs()
    stored.check(new)
    stack.worker(images)
    client.wait_for_jobs()
    assert worker.stop() == 0
    client.wait_for_jobs()
    stored.check(old)
    assert old.process.stop() == 0
    stored.check(new)

    client.done = True
    client.join()
    assert client.seen == [VERDICTS] * len(client.seen)


def test_a_release_leaves_jobs_of_a_newer_format_alone(release, stack):
    secret = stack.folder / "datasets/classified/payroll/secret.txt"
    secret.parent.mkdir(parents=True)
    secret.write_text("marker")
    secret.parent.chmod(0o755)
    secret.chmod(0o644)
    stack.settings["queue.lease_ms"] = 120_000
    admin = stack.broker()
    cleared = admin.new_caller("cleared", "admin", overrides={"clearance": True})
    assert admin.call("POST", "/v1/datasets", {"name": "payroll", "label": "classified",
                                               "callers": ["admin"]}).status == 201
    token = cleared.call("POST", "/v1/episodes", {}).body["token"]
    reading = job("print(open('/stockade/data/payroll/secret.txt').read())", datasets=["payroll"])
    batch = cleared.call("POST", "/v1/batches", {"jobs": [reading]}).body
    classified = batch["jobs"][0]["id"]
    newer = [classified, cleared.submit(job("pass", observe=True)),
             admin.with_key(token).submit(job("pass")), cleared.submit(job("pass", tier="microvm"))]
    assert cleared.call("DELETE", f"/v1/jobs/{newer[-1]}").status == 200  # It needs a scheduler.

    def records():
        return [stack.redis.hgetall(f"{PREFIX}job:{job_id}") for job_id in newer]

    before = records()
    stack.binary = release / "stockade"
    old_scheduler = stack.scheduler()
    stack.worker({"worker.images": release / "images"})
    old = stack.broker()
    assert newer[-1] in old_scheduler.wait_event("newer_format")["message"]
    # The same caller's oldest job goes first, so the worker has passed over the others.
    assert old.with_key(cleared.key).run(job("pass"))["verdict"] == "ok"
    for job_id in newer:
        for method in ("GET", "DELETE"):
            reply = old.call(method, f"/v1/jobs/{job_id}")
            assert (reply.status, reply.body["error"]["code"]) == (503, "newer_format")
    assert old.with_key(token).call("GET", "/v1/languages").status == 401
    assert old.with_key(cleared.key).call("POST", "/v1/jobs", reading).status == 422
    assert records() == before

    assert old_scheduler.stop() == 0
    stack.binary = STOCKADE
    stack.scheduler()
    stack.worker({"worker.datasets": stack.folder / "datasets"})
    results = [cleared.result(job_id) for job_id in newer]
    assert [result["verdict"] for result in results] == ["ok", "ok", "ok", "cancelled"]
    assert results[0]["tests"][0]["stdout"]["text"] == "marker\n"
    for path in (f"/v1/jobs/{classified}", f"/v1/jobs/{classified}/events"):
        assert old.call("GET", path).status == 503
    assert old.call("GET", f"/v1/batches/{batch['id']}").body["jobs"][0].get("verdict") is None
