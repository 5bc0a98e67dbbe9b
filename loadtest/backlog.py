"""The CPU that a job costs the queue under a short and a long backlog, and its memory in Redis."""

import statistics
from collections.abc import Iterator

from figures import Figure, ratios
from fleet import Fleet, echo_job
from rig import own_stack, require, wait_for
from stack import PREFIX

SLOTS_PER_WORKER = 8
CALLERS = 50
SOURCE = "# simulate accepted 20\nprint(input())"


class Backlog:
    """A queue that is kept at one length."""

    def __init__(self, fleet: Fleet, length: int) -> None:
        self.fleet, self.length = fleet, length
        self.callers = [fleet.api.with_key(key) for key in fleet.keys("service", CALLERS)]
        self.batches: list[tuple[int, str]] = []
        empty = fleet.redis_bytes()
        self.submit(length)
        self.bytes_per_job = (fleet.redis_bytes() - empty) / length
        self.costs: list[dict[str, float]] = []
        self.calls: list[float] = []

    def total(self, name: str) -> int:
        return int(self.fleet.stack.redis.hget(f"{PREFIX}queue:totals", name) or 0)

    def submit(self, count: int) -> None:
        size = min(-(-count // CALLERS), 1000)
        for first in range(0, count, size):
            turn = len(self.batches) % CALLERS
            jobs = [echo_job("42", SOURCE)] * min(size, count - first)
            reply = self.callers[turn].call("POST", "/v1/batches", {"jobs": jobs})
            require(reply.status == 202 and all("id" in job for job in reply.body["jobs"]),
                    f"a batch was refused: {str(reply.body)[:300]}")
            self.batches.append((turn, reply.body["id"]))

    def turn(self, slots: int, jobs: int) -> None:
        """Finishes about that many jobs, and submits as many as did finish."""
        before, calls = self.fleet.cpu_seconds(), self.fleet.redis_calls()
        self.submit(jobs)
        workers = self.fleet.simulate(slots // SLOTS_PER_WORKER, SLOTS_PER_WORKER, jobs)
        require(workers.child.wait(600) == 0, f"the simulated workers failed: {workers.text()}")
        wait_for(lambda: self.total("jobs") == self.total("waiting"), "the last decisions")
        surplus = self.length - self.total("jobs")
        require(surplus >= 0, f"{-surplus} of {jobs} jobs did not finish")
        if surplus:
            self.submit(surplus)
        self.costs.append({name: 1000 * (spent - before[name]) / (jobs + surplus)
                           for name, spent in self.fleet.cpu_seconds().items()})
        self.calls.append((self.fleet.redis_calls() - calls) / (jobs + surplus))

    def check_verdicts(self) -> None:
        verdicts = [job["verdict"] for turn, batch in self.batches
                    for job in self.callers[turn].call("GET", f"/v1/batches/{batch}").body["jobs"]]
        require(set(verdicts) == {None, "accepted"}, f"the verdicts are {set(verdicts)}")
        require(verdicts.count(None) == self.length, "a job was lost")

    def figures(self) -> Iterator[Figure]:
        for role in self.fleet.roles:
            yield Figure(f"{self.length:,} waiting: CPU of {role}",
                         [cost[role] for cost in self.costs], "ms/job")
        yield Figure(f"{self.length:,} waiting: commands in Redis", self.calls, "a job")


def measure(quick: bool) -> Iterator[Figure]:
    slots, short, long, turns, jobs = (
        (96, 500, 5000, 2, 500) if quick else (1000, 10_000, 100_000, 3, 5000))
    with own_stack() as one, own_stack() as other:
        backlogs = [Backlog(Fleet(one), short), Backlog(Fleet(other), long)]
        filled = backlogs[0].fleet.redis_bytes()
        for _ in range(turns):
            for backlog in backlogs:
                backlog.turn(slots, jobs)
        results = backlogs[0].total("admitted") - short
        bytes_per_result = (backlogs[0].fleet.redis_bytes() - filled) / results
        for backlog in backlogs:
            backlog.check_verdicts()
    for backlog in backlogs:
        yield from backlog.figures()
    costs = [[sum(cost.values()) for cost in backlog.costs] for backlog in backlogs]
    yield Figure(f"{slots:,} slots: cost at {long:,} over {short:,}", ratios(costs[1], costs[0]),
                 "x", at_most=1.5)
    yield Figure("one Redis core would carry",
                 [1000 / statistics.median(cost["Redis"] for cost in backlogs[1].costs)], "jobs/s")
    yield Figure("Redis's memory, a waiting job", [backlogs[1].bytes_per_job], "bytes")
    yield Figure("Redis's memory, a result", [bytes_per_result], "bytes")
