"""An exam's deadline, a public spike and hostile jobs, in an open loop on a stack of its own.

Run by itself, it runs one scenario at a size that you choose. docs/capacity.md describes them.
"""

import argparse
import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import plots
from connections import with_key
from figures import Figure, percentile
from fleet import Fleet
from generator import Outcome, generate
from rig import CORES, ROOT, Stack, WrongResult, own_stack, require, wait_for_pool
from scenarios import SCENARIOS, plan

PLOTS = ROOT / "build" / "load"
SLOTS_PER_WORKER = 8
MAX_REQUESTS = 500_000
# Peaks in jobs a second, for 200 simulated slots and for each core of real ones.
SIMULATED_RATES = {"exam": 400, "spike": 700, "hostile": 300}
REAL_RATES = {"exam": 2.0, "spike": 6.0, "hostile": 2.0}


@dataclass(frozen=True)
class Run:
    scenario: str
    real: bool
    slots: int
    rate: float
    seconds: float

    @property
    def name(self) -> str:
        return f"{self.scenario}-{'real' if self.real else 'simulated'}"


def start_fleet(stack: Stack, run: Run) -> Fleet:
    fleet = Fleet(stack)
    reply = fleet.api.call("PATCH", "/v1/settings", {"anonymous": {"enabled": True}})
    require(reply.status == 200, f"callers without a key were not let in: {reply.body}")
    if run.real:
        stack.worker(slots=run.slots)
        wait_for_pool(stack)
        return fleet
    workers, rest = divmod(run.slots, SLOTS_PER_WORKER)
    if workers:
        fleet.simulate(workers, SLOTS_PER_WORKER)
    if rest:
        fleet.simulate(1, rest)
    return fleet


def summarize(outcomes: list[Outcome]) -> Iterator[Figure]:
    ran = [one for one in outcomes if one.slot_s]
    end_s = max(one.request.at_s + one.latency_s for one in outcomes)
    yield Figure("  requests", [len(outcomes)])
    yield Figure("  throughput", [len(ran) / end_s], "jobs/s")
    for group in sorted({one.request.group for one in ran}):
        members = [one for one in ran if one.request.group == group]
        for percent in (50, 90, 99):
            yield Figure(f"  {group}, latency p{percent}",
                         [percentile([1000 * one.latency_s for one in members], percent)], "ms")
        yield Figure(f"  {group}, mean slot time",
                     [1000 * sum(one.slot_s for one in members) / len(members)], "ms/job")
    yield Figure("  the generator's own delay, p99",
                 [percentile([1000 * one.late_s for one in outcomes], 99)], "ms")
    kinds = Counter(one.kind for one in outcomes)
    yield Figure("  refusals", [kinds["refused"]])
    missed = Counter(f"{one.kind}, {one.request.group}: {one.detail}" for one in outcomes
                     if one.kind not in ("right", "wrong"))
    for what, count in sorted(missed.items()):
        yield Figure(f"    {what}", [count])
    yield Figure("  wrong verdicts", [kinds["wrong"]], at_most=0)


def measure_one(run: Run) -> Iterator[Figure]:
    with own_stack() as stack:
        fleet = start_fleet(stack, run)
        # Enough callers that an ordinary one stays within the default allowance.
        users = [with_key(key) for key in fleet.keys("user", max(math.ceil(run.rate), 20))]
        requests = plan(run.scenario, run.rate, run.seconds, users)
        require(requests, "nothing was sent: raise the rate or the seconds")
        before = fleet.cpu_seconds()
        outcomes = generate(fleet.api.port, requests)
        spent = {role: now - before[role] for role, now in fleet.cpu_seconds().items()}
    path = PLOTS / f"{run.name}.png"
    plots.draw(path, f"{run.name}: {run.slots} slots, a peak of {run.rate:g} jobs a second",
               outcomes)
    yield Figure(f"{path.relative_to(ROOT)}", [run.slots], "slots")
    yield from summarize(outcomes)
    for role, seconds in spent.items():
        yield Figure(f"  CPU of {role}", [1000 * seconds / len(outcomes)], "ms/request")
    bad = Counter(f"{one.kind}: {one.detail}, for {one.request.expected}" for one in outcomes
                  if one.kind in ("wrong", "unanswered"))
    require(not bad, f"{run.name}: {dict(bad)}")


def usual_run(scenario: str, real: bool) -> Run:
    if real:
        return Run(scenario, real, CORES, REAL_RATES[scenario] * CORES, 15)
    return Run(scenario, real, 200, SIMULATED_RATES[scenario], 15)


def measure(quick: bool) -> Iterator[Figure]:
    for scenario in SCENARIOS:
        for real in (False, True):
            run = usual_run(scenario, real)
            if quick:
                run = Run(scenario, real, run.slots, run.rate if real else run.rate / 10, 3)
            yield from measure_one(run)


def bounded(kind: type, most: int) -> Callable[[str], float]:
    def number(text: str) -> float:
        value: float = kind(text)
        if not 0 < value <= most:
            raise argparse.ArgumentTypeError(f"must be above 0 and at most {most:,}")
        return value
    return number


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenario", choices=SCENARIOS)
    parser.add_argument("--real", action="store_true", help="run the programs, in sandboxes")
    parser.add_argument("--slots", type=bounded(int, 16_000))
    parser.add_argument("--rate", type=bounded(float, 10_000), help="jobs a second at the peak")
    parser.add_argument("--seconds", type=bounded(float, 3600))
    options = parser.parse_args()
    usual = usual_run(options.scenario, options.real)
    run = Run(usual.scenario, usual.real, options.slots or usual.slots, options.rate or usual.rate,
              options.seconds or usual.seconds)
    if run.rate * run.seconds > MAX_REQUESTS:
        parser.error(f"--rate times --seconds must be at most {MAX_REQUESTS:,}")
    if run.real and os.geteuid() != 0:
        parser.error("sandboxes need root, for their cgroups. Run the same command with sudo.")
    try:
        for figure in measure_one(run):
            print(figure)
    except WrongResult as wrong:
        print(f"  WRONG: {wrong}")
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
