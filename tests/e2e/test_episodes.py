"""Episode tokens, on two brokers."""

import json
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from queue_rig import Rig
from stack import PATIENCE, PREFIX, ROOMY, job, stockade, wait_for

HELLO = job("print(1)")


def code(reply):
    return reply.status, reply.body["error"]["code"]


def mint(api, **terms):
    reply = api.call("POST", "/v1/episodes", terms)
    assert reply.status == 201, reply.body
    return reply.body["id"], api.with_key(reply.body["token"])


@pytest.fixture(scope="module")
def admin(module_stack):
    return module_stack.whole()


@pytest.fixture(scope="module")
def other(module_stack, admin):
    return module_stack.broker()


def test_closing_kills_its_jobs_and_every_broker_refuses_a_replay(admin, other):
    episode = json.loads(stockade("episode", "mint", "--runs", 5, env=admin.env).stdout)
    token, once = admin.with_key(episode["token"]), {"Idempotency-Key": "once"}
    endless = job("import time; time.sleep(1000)", limits={**ROOMY, "wall_ms": 120_000})
    job_id = token.call("POST", "/v1/jobs", endless, once).body["id"]
    wait_for(lambda: other.with_key(token.key).get(job_id)["state"] == "running", "it to run")

    closed = json.loads(stockade("episode", "close", episode["id"], env=other.env).stdout)
    assert (closed["state"], closed["used"]) == ("closed", 1)
    for broker in (admin, other):
        replay = broker.with_key(token.key)
        assert code(replay.call("POST", "/v1/jobs", endless, once)) == (401, "episode_closed")
        assert code(replay.call("GET", f"/v1/jobs/{job_id}")) == (401, "episode_closed")
    assert admin.result(job_id)["verdict"] == "cancelled"


def test_runs_are_counted_once_across_brokers(admin, other):
    _, token = mint(admin, runs=3, languages=["python"])
    assert code(token.call("POST", "/v1/jobs", job("", "c"))) == (403, "episode_scope")
    with ThreadPoolExecutor(8) as pool:
        replies = list(pool.map(lambda api: api.with_key(token.key).call("POST", "/v1/jobs", HELLO),
                                [admin, other] * 6))
    assert [code(one) for one in replies if one.status >= 400] == [(403, "episode_spent")] * 9
    assert [token.result(one.body["id"])["verdict"] for one in replies if one.status < 400] == [
        "ok"] * 3


def test_a_token_reaches_only_its_own_jobs(admin):
    (episode, token), (_, sibling) = mint(admin), mint(admin)
    same = {"Idempotency-Key": "same"}
    own, *foreign = [api.call("POST", "/v1/jobs", HELLO, same).body["id"]
                     for api in (token, sibling, admin)]
    assert len({own, *foreign}) == 3
    for job_id in foreign:
        for method, tail in [("GET", ""), ("GET", "/events"), ("DELETE", "")]:
            assert token.call(method, f"/v1/jobs/{job_id}{tail}").status == 404
    assert token.call("DELETE", f"/v1/jobs/{own}").status == 200
    for method, path in [("POST", "/v1/episodes"), ("GET", f"/v1/episodes/{episode}"),
                         ("GET", "/v1/keys"), ("GET", "/v1/suites"), ("GET", "/submissions")]:
        assert token.call(method, path).status == 403, path
    assert admin.new_caller("stranger").call("DELETE", f"/v1/episodes/{episode}").status == 404


def test_a_token_does_not_see_its_keys_hidden_tests(admin):
    suite = admin.call("POST", "/v1/suites", {"limits": ROOMY, "tests": [
        {"stdin": "marker", "expected": "marker", "hidden": True}]}).body["id"]
    result = mint(admin)[1].run({"language": "python", "source": "print(input())", "suite": suite})
    assert result["verdict"] == "accepted" and "marker" not in json.dumps(result)


@pytest.mark.parametrize("field, value", [
    ("checker", {"language": "python", "source": "raise SystemExit(42)"}),
    ("compare", {"mode": "tokens"}), ("limits", {"cpu_ms": 11000}), ("args", ["a"]),
], ids=["checker", "compare", "limits", "args"])
def test_a_token_cannot_change_how_its_keys_suite_judges(admin, field, value):
    suite = admin.call("POST", "/v1/suites", {"limits": ROOMY, "tests": [
        {"stdin": "", "expected": "answer", "hidden": True}]}).body["id"]
    asked = {"language": "python", "source": "", "suite": suite, field: value}
    assert admin.call("POST", "/v1/explain", asked).body["allowed"]
    reply = mint(admin)[1].call("POST", "/v1/jobs", asked)
    assert reply.status == 403 and reply.body["error"]["field"] == field


def test_a_token_cannot_tell_which_blobs_its_key_has(admin):
    stored, token = admin.call("POST", "/v1/blobs", b"answer").body["id"], mint(admin)[1]
    assert admin.call("POST", "/v1/explain", job("", tests=[{"stdin_blob": stored}])).status == 200
    for path in ("/v1/jobs", "/v1/explain"):
        known, unknown = [token.call("POST", path, job("", tests=[{"stdin_blob": blob}]))
                          for blob in (stored, "0" * 64)]
        assert (known.status, known.body) == (403, unknown.body)


def test_a_repeat_needs_no_run_but_an_open_episode(admin):
    (episode, token), once = mint(admin, runs=1), {"Idempotency-Key": "once"}
    first, again = [token.call("POST", "/v1/jobs", HELLO, once).body["id"] for _ in range(2)]
    assert first == again
    body = json.dumps(HELLO)
    with socket.create_connection(("127.0.0.1", admin.port), PATIENCE) as client:
        client.sendall(f"POST /v1/jobs HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {token.key}\r\n"
                       "Idempotency-Key: once\r\nExpect: 100-continue\r\nConnection: close\r\n"
                       f"Content-Length: {len(body)}\r\n\r\n".encode())
        answer = client.makefile("rb")
        assert answer.read(25) == b"HTTP/1.1 100 Continue\r\n\r\n"  # The token was accepted.
        assert admin.call("DELETE", f"/v1/episodes/{episode}").status == 200
        client.sendall(body.encode())
        assert b"episode_closed" in answer.read()


def test_a_token_is_bound_by_its_key(admin, module_stack):
    key = admin.call("POST", "/v1/keys", {"name": "k", "kind": "user", "expires_in_s": 9000,
                                          "overrides": {"daily": 0}}).body
    user = admin.with_key(key["key"])
    episode, token = mint(user, lifetime_s=600_000)
    assert user.call("GET", f"/v1/episodes/{episode}").body["expires_ms"] == key["expires_ms"]
    assert code(token.call("POST", "/v1/jobs", HELLO)) == (429, "daily_allowance")
    module_stack.redis.hset(f"{PREFIX}episode:{episode}", "expires_ms", 1)
    assert code(token.call("GET", "/v1/languages")) == (401, "episode_expired")
    _, token = mint(user)
    admin.call("DELETE", f"/v1/keys/{key['id']}")
    assert code(token.call("GET", "/v1/languages")) == (401, "key_revoked")


@pytest.mark.parametrize("terms", [{"languages": []}, {"datasets": ["a b"]}, {"runs": 0},
                                   {"lifetime_s": 10**7}], ids=str)
def test_bad_terms_are_named(admin, terms):
    reply = admin.call("POST", "/v1/episodes", terms)
    assert (reply.status, reply.body["error"]["field"]) == (422, next(iter(terms)))


def test_tokens_are_stored_hashed_and_bounded(stack):
    rig = Rig(stack, scheduler=False)
    episode, token = mint(rig.api)
    assert not rig.keys_holding(token.key) and token.key not in rig.api.process.text()
    [all_of_key] = stack.redis.keys(f"{PREFIX}episodes:*")
    stack.redis.zadd(all_of_key, {f"open{n}": 1e15 for n in range(999)})
    stack.redis.zadd(all_of_key, {f"ended{n}": n for n in range(1000)})
    assert code(rig.api.call("POST", "/v1/episodes", {})) == (429, "too_many_episodes")
    rig.api.call("DELETE", f"/v1/episodes/{episode}")
    mint(rig.api)
    assert stack.redis.zcard(all_of_key) == 1999
