"""A job's life in the queue, with a scripted worker. Each test leaves the queue empty."""

import pytest

from queue_rig import Rig, endings, job_of
from scripted_worker import ScriptedWorker, run_script
from stack import PREFIX, job, verdicts, wait_for


@pytest.fixture(scope="module")
def shared_rig(module_stack):
    rig = Rig(module_stack, languages=["python", "made-up"])
    rig.schedulers = [rig.scheduler, module_stack.scheduler()]
    return rig


@pytest.fixture
def rig(shared_rig):
    yield shared_rig
    totals = shared_rig.totals()
    assert (totals["jobs"], totals["bytes"], totals["waiting"]) == (0, 0, 0)
    assert not shared_rig.redis.exists(f"{PREFIX}queue:lanes", f"{PREFIX}queue:leases")


def test_a_killed_pass_requeues_only_the_open_tests(rig):
    job_id = rig.api.submit(job_of(3))
    assert rig.api.get(job_id)["state"] == "queued"
    first = rig.worker.claim()
    first.post_compile(output="first")
    first.post(0, stdout="one")
    running = rig.api.get(job_id)
    assert (running["state"], verdicts(running)) == ("running", ["accepted", None, None])
    assert endings(running) == [None]
    first.add_test(1, "time_limit")
    first.end("time_limit")

    second = rig.worker.claim()
    assert (second.tests, second.number, second.compiled_before) == ([2], 2, True)
    assert second.excerpt_bytes_used == len("one")
    second.post_compile(output="second")
    second.finish(stdout="three")
    result = rig.api.result(job_id)
    assert (result["verdict"], result["compile"]["output"]) == ("time_limit", "first")
    shown = [(test["verdict"], test["pass"], test["stdout"]["text"]) for test in result["tests"]]
    assert shown == [("accepted", 1, "one"), ("time_limit", 1, ""), ("accepted", 2, "three")]
    assert endings(result) == ["time_limit", "completed"]
    assert [one["evidence_sha256"] for one in result["passes"]] == [
        first.digest.hexdigest(), second.digest.hexdigest()]


def test_a_reaped_lease_keeps_its_settled_tests_and_is_fenced(rig):
    job_id = rig.api.submit(job_of(3))
    late = rig.worker.claim()
    late.post(0, "wrong_answer")
    rig.expire(late)
    current = rig.worker.claim()
    assert current.tests == [1, 2]
    assert (late.post(1, "runtime_error"), late.news(), late.end()) == ("lost", "lost", "lost")
    current.finish()
    result = rig.api.result(job_id)
    assert verdicts(result) == ["wrong_answer", "accepted", "accepted"]
    assert endings(result) == ["worker_lost", "completed"]


def test_a_poison_job_ends_and_costs_nothing(rig):
    user = rig.api.new_caller("poisoner")
    job_id = user.submit(job_of(2, limits={"cpu_ms": 1000, "wall_ms": 3000}))
    rig.worker.claim().end("sandbox_failed", "it did not boot")
    rig.worker.claim().end("sandbox_failed", "it did not boot")
    rig.expire(rig.worker.claim())
    result = user.result(job_id)
    assert (result["verdict"], verdicts(result)) == ("internal_error", ["internal_error"] * 2)
    assert "stopped answering" in result["message"]
    usage = f"{PREFIX}usage:{rig.field(job_id, 'caller')}"
    assert rig.redis.hmget(usage, "today", "in_flight") == [b"0", b"0"]


def test_a_claim_whose_reply_was_lost_is_found_again_and_never_blamed(rig):
    job_id = rig.api.submit(job_of(1))
    for _ in range(2):
        rig.worker.claim().end("sandbox_failed")
    wait_for(lambda: rig.field(job_id, "phase") == "waiting")
    unheard = rig.worker.try_claim(fetch=False, token="a" * 32)
    again = rig.worker.try_claim(fetch=False, token="a" * 32)
    assert (again.id, again.number) == (unheard.id, unheard.number) == (job_id, 3)
    rig.expire(unheard)
    rig.worker.claim().finish()
    assert rig.api.result(job_id)["verdict"] == "accepted"


def test_a_repeated_post_or_end_is_stored_once(rig):
    job_id = rig.api.submit(job_of(2))
    lease = rig.worker.claim()
    lease.post(0)
    assert rig.worker.run(*lease.last_call) == b"ok"
    lease.finish()
    assert rig.worker.run(*lease.last_call) == b"lost"
    assert endings(rig.api.result(job_id)) == ["completed"]
    assert rig.redis.llen(f"{PREFIX}job:{job_id}:evidence") == 2


def test_a_test_that_was_not_handed_out_is_not_accepted(rig):
    job_id = rig.api.submit(job_of(2))
    first = rig.worker.claim()
    first.post(0, "wrong_answer")
    first.end("yielded")
    second = rig.worker.claim()
    second.post(0, "accepted")
    second.post(7, "accepted")
    assert verdicts(rig.api.get(job_id)) == ["wrong_answer", None]
    second.end()
    rig.worker.claim().finish()
    result = rig.api.result(job_id)
    assert verdicts(result) == ["wrong_answer", "accepted"]
    assert endings(result) == ["yielded", "sandbox_failed", "completed"]


def test_cancelling_a_waiting_and_a_running_job(rig):
    running = rig.api.submit(job_of(2))
    lease = rig.worker.claim()
    lease.post(0)
    waiting = rig.api.submit(job_of(1))
    for job_id in (waiting, waiting, running):
        assert rig.api.call("DELETE", f"/v1/jobs/{job_id}").status < 300
    assert rig.api.result(waiting)["verdict"] == "cancelled"
    assert lease.news() == "cancelled"
    lease.end("cancelled")
    assert verdicts(rig.api.result(running)) == ["accepted", "cancelled"]


def test_two_rounds_show_the_first_and_flag_what_differs(rig):
    tests = [{"id": f"t{n}", "args": [n], "returns": n} for n in range(1000)]
    job_id = rig.api.submit(job("a function", "made-up", function="f", tests=tests))
    first = rig.worker.claim()
    first.finish(behaviour="same", stdout="round 1")
    second = rig.worker.claim()
    assert second.round == 2 and sorted(second.tests) == first.tests != second.tests
    second.add_test(5, behaviour="other")
    second.add_test(6, "wrong_answer", behaviour="same")
    second.finish(behaviour="same", stdout="round 2")
    result = rig.api.result(job_id)
    assert result["verdict"] == "nondeterministic"
    assert [n for n, verdict in enumerate(verdicts(result)) if verdict != "accepted"] == [5, 6]
    assert {test["stdout"]["text"] for test in result["tests"]} == {"round 1"}


def test_source_and_input_leave_with_the_job_and_the_rest_expires(rig):
    stdin = "MARKED-INPUT " + "x" * 600000
    headers = {"Idempotency-Key": "leaving"}
    job_id = rig.api.call("POST", "/v1/jobs", job("MARKED-SOURCE", stdin=stdin), headers).body["id"]
    assert rig.keys_holding("MARKED-SOURCE") and rig.keys_holding("MARKED-INPUT")
    lease = rig.worker.claim()
    assert lease.chunks == 3 and lease.job["tests"][0]["input"]["bytes"] == stdin.encode()
    lease.finish()
    rig.api.result(job_id)
    assert rig.keys_holding("MARKED") == []
    assert {rig.redis.ttl(key) > 0 for key in rig.keys_holding(job_id)} == {True}


def test_evidence_is_read_in_pages(rig):
    job_id = rig.api.submit(job_of(40))
    lease = rig.worker.claim()
    for index in lease.tests:
        lease.post(index, stdout=f"{index:02}" * 30000)
    lease.end()
    texts = [test["stdout"]["text"] for test in rig.api.result(job_id)["tests"]]
    assert texts == [f"{index:02}" * 30000 for index in range(40)]


def test_a_checker_needs_a_worker_with_both_languages(rig):
    c_only = ScriptedWorker(rig.stack, ["c"])
    job_id = rig.api.submit(job_of(1, checker={"language": "c", "source": "int main(){}"}))
    assert not rig.worker.try_claim() and not c_only.try_claim()
    assert "no worker offers python together with" in rig.api.get(job_id)["message"]
    both = ScriptedWorker(rig.stack, ["c", "python"])
    both.claim().finish()
    assert rig.api.result(job_id)["message"] is None
    c_only.sign_off()
    both.sign_off()


def test_two_schedulers_finish_each_job_once(rig):
    with rig.worker.serving():
        ids = [rig.api.submit(job_of(2)) for _ in range(60)]
        assert {rig.api.result(job_id)["verdict"] for job_id in ids} == {"accepted"}

    def audit_lines():
        text = "".join(scheduler.text() for scheduler in rig.schedulers)
        return [text.count(job_id) for job_id in ids]
    wait_for(lambda: all(audit_lines()), "the audit lines")
    assert set(audit_lines()) == {1}


def test_a_decision_holds_once(stack):
    rig = Rig(stack, scheduler=False)
    job_id = rig.api.submit(job_of(1))
    rig.worker.claim().finish()

    def finish(token):
        return run_script(stack.redis, "reconcile_finish", job_id, 0, token, "", 1, "accepted", 0,
                          "")
    assert not finish("from before a failover@" + "0" * 64)
    first = "first@" + rig.field(job_id, "evidence_sha256")
    assert finish(first) and finish(first) and not finish("second")
    assert rig.totals()["jobs"] == 0


def test_a_job_keeps_its_image_and_ends_if_no_worker_has_it(stack):
    rig = Rig(stack, {"scheduler.no_worker_s": 1}, image="sha256:old")
    newer = ScriptedWorker(stack, image="sha256:new")
    job_id = rig.api.submit(job_of(2))
    lease = rig.worker.claim()
    lease.post(0)
    lease.end("drained")
    rig.wait_requeued(lease)
    assert not newer.try_claim()
    rig.worker.sign_off()
    result = rig.api.result(job_id)
    assert result["verdict"] == "internal_error"
    assert verdicts(result) == ["accepted", "internal_error"]
    assert "no worker offers python" in result["message"] and "sha256:old" in result["message"]


def test_a_record_of_a_newer_format_is_left_alone(stack):
    rig = Rig(stack, scheduler=False)
    job_id = rig.api.submit(job_of(1))
    rig.worker.claim().finish()
    key = f"{PREFIX}job:{job_id}"
    stack.redis.hset(key, "format", 3)
    before = stack.redis.hgetall(key)
    assert "left alone" in stack.scheduler().wait_event("newer_format")["message"]
    for method in ("GET", "DELETE"):
        reply = rig.api.call(method, f"/v1/jobs/{job_id}")
        assert (reply.status, reply.body["error"]["code"]) == (503, "newer_format")
    assert stack.redis.hgetall(key) == before
