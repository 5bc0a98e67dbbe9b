"""The load generator and the simulated workers, at a size where no figure matters."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from stack import PREFIX, ROOT, wait_for

sys.path.append(str(ROOT / "loadtest"))
import scenarios  # noqa: E402
from connections import from_address, with_key  # noqa: E402
from fleet import SIMULATED_WORKERS, Fleet, echo_job, echoes  # noqa: E402
from generator import generate  # noqa: E402
from load import Run, start_fleet, summarize  # noqa: E402


@pytest.fixture(scope="module")
def fleet(module_stack):
    return start_fleet(module_stack, Run("exam", real=False, slots=28, rate=1, seconds=1))


def requests_of(api, count):
    return [scenarios.request(n / 1000, "all", with_key(api.key), scenarios.RIGHT)
            for n in range(count)]


@pytest.mark.parametrize("name, details", [
    ("exam", {"accepted", "wrong_answer", "runtime_error"}),
    ("spike", {"accepted"}),
    ("hostile", {"accepted", "time_limit", "memory_limit", "output_limit", "runtime_error",
                 "invalid_field"})])
def test_each_scenario_gets_the_verdicts_that_it_expects(fleet, name, details):
    plan = scenarios.plan(name, 300, 0.5, [with_key(key) for key in fleet.keys("service", 2)])
    outcomes = generate(fleet.api.port, plan)
    assert [one.request for one in outcomes] == plan
    assert {one.kind for one in outcomes} <= {"right", "refused"}
    assert {one.detail for one in outcomes if one.kind == "right"} >= details


def test_wrong_verdicts_and_refusals_are_counted(fleet):
    right, mislabelled, mixed_up = requests_of(fleet.api, 3)
    visitor = [scenarios.request(0.01, "all", from_address(65535), scenarios.RIGHT)] * 12
    plan = [right, replace(mislabelled, expected="time_limit"), replace(mixed_up, token="other")]
    outcomes = generate(fleet.api.port, plan + visitor)
    assert [one.kind for one in outcomes[:3]] == ["right", "wrong", "wrong"]
    refused = sum(one.kind == "refused" for one in outcomes)
    figures = {figure.name.strip(): figure.values[0] for figure in summarize(outcomes)}
    assert (figures["wrong verdicts"], figures["refusals"]) == (2, refused) and refused > 0


def test_latency_counts_from_the_planned_time(fleet):
    overdue = replace(requests_of(fleet.api, 1)[0], at_s=-1000)
    [outcome] = generate(fleet.api.port, [overdue], patience_s=1120)
    assert outcome.kind == "right" and outcome.latency_s > outcome.late_s >= 1000


def test_the_loop_is_open_and_bounded(stack):
    fleet = Fleet(stack)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(generate, fleet.api.port, requests_of(fleet.api, 5))
        wait_for(lambda: stack.redis.hget(f"{PREFIX}queue:totals", "waiting") == b"5",
                 "every request to arrive while none is answered")
        fleet.simulate(1, 8)
        assert [one.kind for one in sending.result()] == ["right"] * 5
    endless = replace(requests_of(fleet.api, 1)[0], body=echo_job("1", "# simulate ok 1000000"))
    outcomes = generate(fleet.api.port, [endless], patience_s=0.1)
    outcomes += generate(fleet.api.port, [endless], max_open=0)
    assert [one.kind for one in outcomes] == ["unanswered", "unsent"]


def test_simulated_workers_leave_after_their_passes(stack):
    fleet = Fleet(stack)
    ids = [fleet.api.submit(echo_job(str(n))) for n in range(3)]
    assert fleet.simulate(1, 1, passes=2).child.wait(120) == 0
    assert [fleet.api.result(one)["tests"][0]["stdout"]["text"] for one in ids[:2]] == ["0", "1"]
    assert fleet.api.get(ids[2])["state"] == "queued"


def test_a_worker_gets_every_job_when_their_sizes_cut_a_run_short(stack):
    fleet = Fleet(stack)
    tokens = [f"{n:02}" * 30000 for n in range(12)]
    ids = [fleet.api.submit(echo_job(token, tests=3)) for token in tokens]
    fleet.simulate(1, 12)
    assert all(echoes(fleet.api.result(one), token) for one, token in zip(ids, tokens))


def test_a_cancelled_job_frees_its_simulated_slot(fleet):
    job_id = fleet.api.submit(echo_job("1", "# simulate accepted 1000000"))
    wait_for(lambda: fleet.api.get(job_id)["state"] == "running", "the job to start")
    assert fleet.api.call("DELETE", f"/v1/jobs/{job_id}").status == 200
    assert fleet.api.result(job_id)["verdict"] == "cancelled"


def test_simulated_workers_refuse_a_bad_count():
    done = subprocess.run([SIMULATED_WORKERS, "unix:///none", "0", "8"], capture_output=True,
                          text=True, check=False)
    assert done.returncode == 2 and "WORKERS is from 1" in done.stderr
