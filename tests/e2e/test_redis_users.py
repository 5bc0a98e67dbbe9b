"""The ACL users that `stockade acl` prints, on Redis and on Valkey."""

import shutil

import pytest
import redis

from stack import PREFIX, ROLES, ROOT, Stack, io_tests, job, stockade, verdicts


@pytest.fixture(scope="module", params=["redis-server", "valkey-server"])
def site(request):
    """A whole stack under those users, which has stored one of everything."""
    made = Stack(request.param, users=True)
    try:
        made.api = api = made.whole({"queue.lease_ms": 120_000}, slots=1, languages="bash")
        blob = api.call("POST", "/v1/blobs", b"7\n").body["id"]
        made.suite = api.call("POST", "/v1/suites", {"tests": [
            {"id": "a", "stdin_blob": blob, "expected": "7"}]}).body["id"]
        made.result = api.run(job("cat", "bash", suite=made.suite))
        assert api.call("PATCH", "/v1/settings", {"user": {"daily": 7}}).status == 200
        published = api.call("POST", "/v1/examples", job("echo", "bash", name="n"))
        assert published.status == 201, published.body
        yield made
    finally:
        made.close()


def test_a_whole_stack_runs_under_them(site):
    assert verdicts(site.result) == ["accepted"]
    result = site.api.run(job("cat", "bash", tests=io_tests(("1", "1"), ("1", "2"))))
    assert verdicts(result) == ["accepted", "wrong_answer"]
    assert site.api.call("GET", "/v1/stats").status == 200
    assert {one["user"] for one in site.redis.client_list()} >= {f"stockade-{r}" for r in ROLES}
    assert site.denials() == []


@pytest.mark.parametrize("role, closed", [
    ("worker", ["key:*", "keyhash:*", "keys", "settings", "usage:*", "example:*", "store:*"]),
    ("scheduler", ["key:*", "keyhash:*", "keys", "settings", "example:*", "store:salt"]),
])
def test_a_role_cannot_reach_what_it_does_not_need(site, role, closed):
    user = site.redis_as(role)
    assert user.hget(PREFIX + "queue:totals", "admitted")
    for pattern in closed:
        keys = site.redis.keys(PREFIX + pattern)
        assert keys, pattern
        for key in keys:
            for command in ("HGETALL", key), ("GET", key), ("HSET", key, "a", 1), ("DEL", key):
                with pytest.raises(redis.exceptions.NoPermissionError):
                    user.execute_command(*command)
            with pytest.raises(redis.ResponseError, match="(?i)can't access|no permissions"):
                user.eval("return redis.call('DEL', ARGV[1])", 1, PREFIX, key)
    tests = f"{PREFIX}store:suite:{site.suite}:data"
    assert site.redis.exists(tests)
    for command in (f"GET {tests}", "KEYS *", "SCAN 0", "RANDOMKEY", "FLUSHALL", "ACL LIST",
                    "CONFIG GET *", "SCRIPT FLUSH", "CLIENT LIST", f"PUBLISH {PREFIX}news x"):
        with pytest.raises(redis.exceptions.NoPermissionError):
            user.execute_command(*command.split())
    site.redis.acl_log_reset()


def test_a_worker_cannot_change_a_blob(site):
    key, = site.redis.keys(PREFIX + "blob:*")
    with pytest.raises(redis.exceptions.NoPermissionError):
        site.redis_as("worker").hset(key, "0", "other")
    site.redis.acl_log_reset()


@pytest.mark.parametrize("role", ROLES)
def test_the_files_for_deployment_are_current(role):
    printed = stockade("acl", role, "--access-string").stdout
    assert printed == (ROOT / "deploy" / "redis" / f"{role}.acl").read_text(), "run make acl-files"


def test_a_user_needs_a_role_and_a_password_which_is_not_shown():
    for role, reason in ("worker", "STOCKADE_REDIS_PASSWORD"), ("admin", "is no role"):
        done = stockade("acl", role)
        assert (done.returncode, done.stdout, reason in done.stderr) == (2, "", True)
    line = stockade("acl", "worker", env={"STOCKADE_REDIS_PASSWORD": "hunter2 +@all"}).stdout
    assert line.startswith("user stockade-worker on #") and "hunter2" not in line


def test_serve_takes_valkey_where_there_is_no_redis(stack):
    programs = stack.folder / "bin"
    programs.mkdir()
    for name in "valkey-server", "runsc":
        (programs / name).symlink_to(shutil.which(name))
    (stack.folder / "main.sh").write_text("echo hello")
    done = stockade("run", stack.folder / "main.sh", "--cpu-ms", 10000, "--wall-ms", 30000,
                    env={"PATH": str(programs)})
    assert (done.returncode, done.stdout) == (0, "hello\n"), done.stderr
