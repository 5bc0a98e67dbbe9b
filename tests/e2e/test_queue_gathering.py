"""Calls that share one run of a script must end as they would one by one."""

import secrets

import pytest
import redis

from queue_rig import Rig, job_of
from scripted_worker import Lease
from stack import PREFIX, io_tests, job


@pytest.fixture
def rig(stack):
    return Rig(stack)


def together(rig, script, *calls):
    words = [word for call in calls for word in (len(call), *call)]
    return rig.worker.run(script, "--calls", *words)


def claim_together(rig, count):
    tokens = [secrets.token_hex(16) for _ in range(count)]
    replies = together(rig, "lease_claim", *((rig.worker.id, 600000, token) for token in tokens))
    return [Lease(rig.worker, token, reply) for token, reply in zip(tokens, replies, strict=True)
            if reply[0] == b"pass"]


def submit_batch(api, jobs):
    return api.call("POST", "/v1/batches", {"jobs": jobs}).body["jobs"]


def test_claims_in_one_run_take_turns_and_leave_a_true_index(rig):
    callers = [rig.api.new_caller(name) for name in ("many", "few")]
    many, few = ([entry["id"] for entry in submit_batch(api, [job_of(1)] * count)]
                 for api, count in zip(callers, (6, 2)))
    taken = [lease.id for lease in claim_together(rig, 4)]
    assert set(taken) == {*many[:2], *few}
    assert [lease.id for lease in claim_together(rig, 9)] == many[2:]
    assert rig.totals()["waiting"] == 0 and rig.redis.zcard(f"{PREFIX}queue:leases") == 8
    assert not [key for part in ("waiting", "turns", "lanes", "since")
                for key in rig.redis.keys(f"{PREFIX}queue:{part}*")]


def test_claims_in_one_run_keep_to_the_anonymous_share(rig):
    visitor = rig.anonymous()
    for _ in range(3):
        visitor.submit({"language": "python", "source": "print(1)"})
    assert len(claim_together(rig, 3)) == 1


def test_an_allowance_holds_within_one_run(rig):
    api = rig.api.new_caller("bounded", overrides={"in_flight": 150, "per_minute": 1000})
    entries = submit_batch(api, [job_of(1)] * 200)
    assert ["id" in entry for entry in entries] == [True] * 150 + [False] * 50
    assert {entry["error"]["code"] for entry in entries[150:]} == {"too_many_in_flight"}
    assert [lease.id for lease in claim_together(rig, 64)] == [one["id"] for one in entries[:64]]
    assert rig.totals()["jobs"] == 150


def test_a_call_that_fails_spoils_no_other(rig):
    submit_batch(rig.api, [job_of(1)] * 3)
    leases = claim_together(rig, 3)
    rig.redis.delete(f"{PREFIX}job:{leases[1].id}:payload:0")
    rig.redis.rpush(f"{PREFIX}job:{leases[1].id}:payload:0", "of the wrong type")
    first, broken, last = together(rig, "lease_fetch", *((one.id, one.token, 0) for one in leases))
    assert isinstance(broken, redis.ResponseError) and first[0] == last[0] == b"ok"


def test_a_run_with_large_replies_leaves_the_other_calls_unserved(rig):
    submit_batch(rig.api, [job("print(1)", tests=io_tests(*[("x" * 60000, "1")] * 5))] * 6)
    leases = claim_together(rig, 6)
    assert len(together(rig, "lease_fetch", *((one.id, one.token, 0) for one in leases))) == 4
    assert [rig.field(one.id, "blameless") for one in leases] == [None] * 4 + ["1"] * 2


def test_jobs_that_finish_in_one_run_are_each_counted_and_released(stack):
    rig = Rig(stack, scheduler=False)
    ids = [entry["id"] for entry in submit_batch(rig.api, [job_of(1)] * 10)]
    for lease in claim_together(rig, 10):
        lease.fetch().finish()
    stack.scheduler()
    assert {rig.api.result(job_id)["verdict"] for job_id in ids} == {"accepted"}
    assert (rig.totals()["jobs"], rig.totals()["bytes"]) == (0, 0)
    assert rig.redis.hget(f"{PREFIX}usage:{rig.field(ids[0], 'caller')}", "in_flight") == b"0"
    assert rig.redis.llen(f"{PREFIX}stats:1:recent") == 10
    at_once = rig.redis.pipeline()  # A minute may end between two reads.
    for part in ("open", "totals"):
        at_once.hget(f"{PREFIX}stats:1:{part}", "jobs:python:accepted")
    assert sum(int(count or 0) for count in at_once.execute()) == 10
    assert not rig.redis.keys(f"{PREFIX}job:*:payload:*") + rig.redis.keys(f"{PREFIX}job:*:marks")
