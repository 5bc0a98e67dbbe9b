"""Following a primary that moves, and waiting for its replica. tests/chaos/failover.py has a real
election; here each test makes the move itself."""

import secrets
import signal
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import pytest

from redis_servers import PASSWORD, PRIMARY_NAME, Server, make_certificate, own_network
from redis_servers import start_sentinel
from scripted_worker import ScriptedWorker
from stack import PREFIX, STOCKADE, Api, Stack, as_options, job, sign_in, stockade, wait_for

NEVER = 600_000
JOB = job("print(1)")


class Site(Stack):
    """Its roles use the ACL users, on whichever servers a test starts."""

    def __init__(self):
        super().__init__(users=True)

    def start_redis(self):
        return None

    def redis_as(self, role):
        return self.redis

    def add_key(self, url=None, env=None, **settings):
        named = {f"redis.{name}": value for name, value in settings.items()}
        return stockade("key", "add", "x", "--kind", "admin", "--redis", url or self.redis_url,
                        *as_options({**self.settings, **named}),
                        env={**sign_in("broker"), **(env or {})})

    def key(self, name, kind):
        return wait_for(lambda: self.add_key().stdout.strip(), "a key")


@pytest.fixture
def site():
    with own_network():
        made = Site()
        yield made
        made.close()


def pair(site, **options):
    first, second = Server(site, "127.0.0.2", **options), Server(site, "127.0.0.3", **options)
    second.follow(first)
    site.redis, site.redis_url = first.redis, "redis://127.0.0.2"
    return first, second


def accepted(api, path="/v1/jobs", body=JOB, headers=None):
    headers = headers or {"Idempotency-Key": secrets.token_hex()}

    def answered():
        reply = api.call("POST", path, body, headers)
        assert reply.status in (200, 201, 202, 503), reply.body
        return reply.status != 503 and reply
    return wait_for(answered, f"POST {path} to be accepted")


def runs_a_job_on(site, api, server):
    """It needs the scheduler's blocking connection. The broker's subscriptions are counted."""
    def subscribers():
        found = server.redis.pubsub_numsub(PREFIX + "events", PREFIX + "news")
        return [count for _, count in found]
    site.redis = server.redis
    worker = ScriptedWorker(site)
    job_id = accepted(api).body["id"]
    worker.claim().finish()
    wait_for(lambda: api.call("GET", f"/v1/jobs/{job_id}").body.get("verdict") == "ok", "a result")
    wait_for(lambda: subscribers() == [1, 1], "the broker to subscribe")


def announce(sentinel, primary, epoch):
    """What a Sentinel hears from the one that has led a failover."""
    sentinel.redis.publish("__sentinel__:hello", f"127.0.0.9,26379,{'a' * 40},{epoch},"
                           f"{PRIMARY_NAME},{primary.address},{primary.port},{epoch}")


def test_every_connection_leaves_a_deposed_primary_that_still_answers(site):
    certificate = make_certificate(site.folder / "tls.pem", *(f"IP:127.0.0.{n}" for n in range(7)))
    first, second = pair(site, certificate=certificate)
    # They lack Redis's password, so they cannot demote it or close its clients, nor gossip.
    stale, fresh = (start_sentinel(site, f"127.0.0.{n}", first, certificate=certificate)
                    for n in (5, 6))
    site.redis_url = f"rediss+sentinel://127.0.0.4,127.0.0.5:26379,127.0.0.6/{PRIMARY_NAME}"
    site.settings = {"redis.ca_file": certificate, "redis.cert_file": certificate,
                     "redis.ping_ms": NEVER, "redis.timeout_ms": NEVER}
    scheduler, api = site.scheduler(), site.broker()
    runs_a_job_on(site, api, first)

    second.wait_until_following(first)
    second.promote()
    announce(fresh, second, 1)
    wait_for(lambda: not first.clients(), "the old primary to be left")
    runs_a_job_on(site, api, second)
    assert first.redis.role()[0] == b"master"
    assert site.add_key().returncode == 0
    assert [one.redis.llen(PREFIX + "keys") for one in (first, second)] == [1, 2]
    assert stale.denials() == first.denials() == second.denials() == []
    assert "127.0.0" not in scheduler.text() + api.process.text()


def test_the_last_primary_is_used_while_no_sentinel_answers(site):
    server = Server(site, "127.0.0.2")
    sentinel = start_sentinel(site, "127.0.0.5", server)
    site.redis_url = f"redis+sentinel://127.0.0.5/{PRIMARY_NAME}"
    _, api = site.scheduler(), site.broker()
    runs_a_job_on(site, api, server)
    sentinel.process.kill()
    api.process.wait_event("sentinel_unavailable")
    server.redis.client_kill_filter(_type="normal", skipme=True)
    runs_a_job_on(site, api, server)


def test_a_wrong_setup_of_sentinels_is_named(site):
    first, second = pair(site)
    sentinel = start_sentinel(site, "127.0.0.5", first)
    good = f"redis+sentinel://127.0.0.5/{PRIMARY_NAME}"
    as_operator = {"STOCKADE_REDIS_SENTINEL_USER": "", "STOCKADE_REDIS_SENTINEL_PASSWORD": PASSWORD}
    for url, env, code, reason in [
        (good, {"STOCKADE_REDIS_SENTINEL_PASSWORD": "hunter2"}, 3, "refused the user or the pass"),
        (good, dict.fromkeys(as_operator, ""), 3, "see the setting redis.sentinel_password"),
        (good + "x", {}, 3, "Sentinel 1 of 1: it watches no primary of that name"),
        ("redis+sentinel://127.0.0.4/x", {}, 3, "Sentinel 1 of 1: Connection refused"),
        ("redis+sentinel://127.0.0.2:6379/x", as_operator, 3, "it is not a Sentinel"),
        (f"redis://default:{PASSWORD}@127.0.0.5:26379", {}, 3, "needs a redis+sentinel:// URL"),
        ("redis+sentinel://127.0.0.5", {}, 2, "must name the primary"),
        ("redis+sentinel://127.0.0.5,/x", {}, 2, "has no host"),
        ("redis+sentinel://127.0.0.5:port/x", {}, 2, "each Sentinel as HOST or HOST:PORT"),
        (f"redis+sentinel://{','.join(['127.0.0.5'] * 10)}/x", {}, 2, "at most 9 Sentinels"),
        (good + "/x", {}, 2, "the database as a number"),
        ("unix+sentinel://127.0.0.5/x", {}, 2, "must start with"),
    ]:
        done = site.add_key(url, env)
        assert (done.returncode, reason in done.stderr) == (code, True), (url, done.stderr)
        assert "hunter2" not in done.stderr and "127.0.0" not in done.stderr

    url = f"redis+sentinel://default:{PASSWORD}@[::1],127.0.0.5/{PRIMARY_NAME}/3"
    assert site.add_key(url).returncode == 0
    assert list(first.redis.info("keyspace")) == ["db3"]
    announce(sentinel, second, 1)
    done = stockade("key", "list", "--redis", good, env=sign_in("broker"))
    assert (done.returncode, "it is a read-only replica" in done.stderr) == (3, True)


def test_certificates_are_checked_for_sentinels_and_for_what_they_name(site):
    certificate = make_certificate(site.folder / "tls.pem", "IP:127.0.0.5", "DNS:redis.test")
    server = Server(site, "127.0.0.2", certificate=certificate)
    for address in "127.0.0.5", "127.0.0.6":
        start_sentinel(site, address, server, certificate=certificate)
    site.settings = {"redis.ca_file": certificate, "redis.cert_file": certificate}
    named, unnamed = (f"rediss+sentinel://127.0.0.{n}/{PRIMARY_NAME}" for n in (5, 6))
    assert "Sentinel 1 of 1: TLS failed: IP address mismatch" in site.add_key(unnamed).stderr
    assert "unavailable: TLS failed: IP address mismatch" in site.add_key(named).stderr
    assert "TLS failed: hostname mismatch" in site.add_key(named, tls_name="other.test").stderr
    assert site.add_key(unnamed, tls_name="redis.test").returncode == 0


@pytest.mark.parametrize("fate", ["demoted", "silent", "dead"])
def test_a_name_that_moves_is_followed(site, fate):
    first, second = pair(site)
    hosts = site.folder / "hosts"
    hosts.write_text(f"{first.address} primary.test\n")
    hosts.chmod(0o644)
    settings = {"redis.ping_ms": 100, "redis.timeout_ms": 500 if fate == "silent" else NEVER}

    def start(role, *options):
        return site.spawn(role, [
            "unshare", "--mount", "sh", "-c", 'mount --bind "$0" /etc/hosts && exec "$@"', hosts,
            STOCKADE, role, "--redis", "redis://primary.test", *options, *as_options(settings)],
            sign_in(role))
    start("scheduler")
    port = start("broker", "--listen", "127.0.0.1:0").wait_event("listening")["port"]
    api = Api(port, site.admin_key)
    runs_a_job_on(site, api, first)

    second.wait_until_following(first)
    second.promote()
    with hosts.open("r+") as file:  # In one write, so that the name is never missing.
        file.write(f"{second.address} primary.test\n")
    if fate == "demoted":
        first.redis.replicaof(second.address, second.port)
    elif fate == "silent":
        first.pause()
    else:
        first.process.kill()
    runs_a_job_on(site, api, second)


@contextmanager
def paused(server):
    server.pause()
    try:
        yield
    finally:
        server.process.child.send_signal(signal.SIGCONT)


def job_count(server):
    return int(server.redis.hget(PREFIX + "queue:totals", "jobs") or 0)


def test_without_its_replica_a_job_is_refused_and_a_repeat_is_charged_once(site):
    first, second = pair(site)
    site.settings = {"redis.wait_replicas": 1, "redis.wait_timeout_ms": 100}
    api = site.broker()
    earlier = accepted(api, headers={"Idempotency-Key": "earlier"}).body["id"]
    assert second.redis.exists(f"{PREFIX}job:{earlier}")

    with paused(second):
        for name, reason in [("doubtful", "may still run"), ("doubtful", "cost nothing"),
                             ("refused", "cost nothing")]:
            reply = api.call("POST", "/v1/jobs", JOB, {"Idempotency-Key": name})
            assert (reply.status, reply.body["error"]["code"]) == (503, "redis_unavailable")
            assert reason in reply.body["error"]["message"]
        batch = api.call("POST", "/v1/batches", {"jobs": [JOB] * 3}).body
        assert [entry["error"]["status"] for entry in batch["jobs"]] == [503] * 3
        assert job_count(first) == 2
        suite = {"tests": [{"id": "a", "stdin": "", "expected": ""}]}
        stored = [("/v1/blobs", b"bytes"), ("/v1/suites", suite),
                  ("/v1/keys", {"name": "n", "kind": "user"})]
        assert [api.call("POST", *one).status for one in stored] == [503] * 3
        assert api.call("PATCH", "/v1/settings", {"user": {"daily": 7}}).status == 503
        assert api.call("GET", "/v1/settings").status == 200
        assert api.get(earlier)["state"] == "queued"
    api.process.wait_event("replicas_unavailable")

    reply = accepted(api, headers={"Idempotency-Key": "doubtful"})
    assert reply.headers["Idempotent-Replayed"] == "true"
    assert job_count(second) == 2
    usage, = second.redis.keys(PREFIX + "usage:*")
    assert second.redis.hget(usage, "in_flight") == b"2"
    for one in stored:
        accepted(api, *one)
    assert first.denials() == []


@pytest.mark.parametrize("server", ["redis-server", "valkey-server"])
def test_a_repeat_waits_for_what_another_broker_wrote(site, server):
    site.server = server
    first, second = pair(site)
    hasty, careful = site.broker(), site.broker({"redis.wait_replicas": 1,
                                                 "redis.wait_timeout_ms": 100})
    accepted(careful)
    with paused(second):
        accepted(hasty, headers={"Idempotency-Key": "one"})
        assert careful.call("POST", "/v1/jobs", JOB, {"Idempotency-Key": "one"}).status == 503


def test_jobs_that_wait_together_are_not_confirmed_by_the_next_primary(site):
    first, second = pair(site)
    sentinel = start_sentinel(site, "127.0.0.5", first)
    site.redis_url = f"redis+sentinel://127.0.0.5/{PRIMARY_NAME}"
    api = site.broker({"redis.wait_replicas": 1, "redis.wait_timeout_ms": 30_000})
    accepted(api)
    second.promote()
    with ThreadPoolExecutor(4) as pool:
        answers = [pool.submit(accepted, api) for _ in range(4)]
        wait_for(lambda: job_count(first) > 1, "a job that only the old primary has")
        announce(sentinel, second, 1)
        wait_for(lambda: not first.clients(), "the old primary to be left")
        assert not any(answer.done() for answer in answers)
        first.redis.replicaof(second.address, second.port)
        ids = {answer.result().body["id"] for answer in answers}
    assert len(ids) == 4 and job_count(second) == 5
    assert all(first.redis.exists(f"{PREFIX}job:{one}") for one in ids)
