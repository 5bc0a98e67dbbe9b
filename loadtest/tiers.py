"""Cold start, memory and cost per test of each tier, with Python. The microvm is emulated."""

import statistics
import time
from collections.abc import Iterator

from figures import Figure
from rig import Api, Footprint, Json, Stack, io_tests, job, own_stack, read, require, run_accepted
from rig import wait_for
from tier_checks import PATIENT, hold_sandbox, start

TIERS = {"gvisor": "gvisor", "container": "container", "microvm": "microvm (EMULATED)"}


def doubling(count: int, turn: int) -> Json:
    tests = io_tests(*((str(n), str(2 * n)) for n in range(count)))
    return dict(job(f"print(2 * int(input()))  # {turn}", limits=PATIENT, tests=tests))


def cold_job(stack: Stack, api: Api, tier: str, body: Json) -> tuple[float, Json]:
    footprint = Footprint(stack.workers[-1])
    wait_for(lambda: not footprint.sandboxes(), "the last sandbox to go")
    started = time.perf_counter()
    result = run_accepted(api, body)
    took_ms = 1000 * (time.perf_counter() - started)
    require([(one["tier"], one["warm"]) for one in result["passes"]] == [(tier, False)],
            f"a job did not run in one cold sandbox of {tier}")
    return took_ms, result


def held_mb(stack: Stack, api: Api) -> float:
    """What the cgroup of a sandbox with a sleeping program holds, less cached files."""
    footprint = Footprint(stack.workers[-1])
    wait_for(lambda: not footprint.sandboxes(), "the last sandbox to go")
    job_id = hold_sandbox(api)
    time.sleep(2)  # For the second test's interpreter to start.
    [group] = footprint.folders[0].glob("sandbox-*")
    usage, files = (("memory.usage_in_bytes", "cache") if footprint.version == 1
                    else ("memory.current", "file"))
    stat = dict(line.split() for line in read(group / "memory.stat").splitlines())
    held = int(read(group / usage)) - int(stat[files]) + int(stat["shmem"])
    api.call("DELETE", f"/v1/jobs/{job_id}")
    return held / 2**20


def measure_tier(tier: str, turns: int, count: int) -> Iterator[Figure]:
    with own_stack() as stack:
        api = start(stack, tier, {"worker.pool_total": "0"}, slots=1)
        cold = [cold_job(stack, api, tier, doubling(1, turn))[0] for turn in range(turns)]
        tests = cold_job(stack, api, tier, doubling(count + 1, 0))
        memory = held_mb(stack, api)
    later = tests[1]["tests"][1:]
    yield Figure(f"{TIERS[tier]}: cold start, one test", cold, "ms")
    yield Figure(f"{TIERS[tier]}: memory of a sandbox", [memory], "MiB")
    yield Figure(f"{TIERS[tier]}: each further test",
                 [(tests[0] - statistics.median(cold)) / count], "ms")
    yield Figure(f"{TIERS[tier]}: CPU time of a test", [test["cpu_ms"] for test in later], "ms")


def measure(quick: bool) -> Iterator[Figure]:
    for tier in TIERS:
        yield from measure_tier(tier, *((1, 10) if quick else (5, 40)))
