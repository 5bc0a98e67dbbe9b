"""The queue's share of the CPU during a grading burst, and the memory of what waits at rest."""

from collections.abc import Iterator

from figures import Figure
from idle import cpu_seconds
from programs import submission
from rig import (CORES, Footprint, busy_seconds, jobs_per_second, own_stack, read, require,
                 wait_for_pool)

LANGUAGES = ("c", "cpp", "python")


def megabytes(pid: int, field: str) -> float:
    """Rss counts whole the libraries that a process shares with others, and Pss its part."""
    for line in read(f"/proc/{pid}/smaps_rollup").splitlines():
        if line.startswith(f"{field}:"):
            return int(line.split()[1]) * 1024 / 10**6
    return 0


def queue_share(quick: bool) -> Iterator[Figure]:
    turns, count = (1, 3) if quick else (3, 6 * CORES)
    shares = []
    with own_stack() as stack:
        api = stack.whole(slots=CORES, languages=",".join(LANGUAGES))
        queue = {process.pid for process in stack.processes if process not in stack.workers}
        for turn in range(turns):
            bodies = [submission(LANGUAGES[index % len(LANGUAGES)], turn * 10000 + index)
                      for index in range(count)]
            whole, part = busy_seconds(), cpu_seconds(queue)
            jobs_per_second(api, bodies, count)
            shares.append(100 * (cpu_seconds(queue) - part) / (busy_seconds() - whole))
    yield Figure("broker, scheduler and Redis", shares, "% of all CPU", at_most=3)


def memory_at_rest() -> Iterator[Figure]:
    with own_stack() as stack:
        roles = {"scheduler": stack.scheduler(),
                 "worker": stack.worker({"worker.pool_min": 2 * CORES}, CORES, "c")}
        api = stack.broker()
        roles["broker"] = api.process
        jobs_per_second(api, [submission("c", salt) for salt in range(CORES)], CORES)
        wait_for_pool(stack)
        for name, process in roles.items():
            yield Figure(f"{name}, proportional", [megabytes(process.pid, "Pss")], "MB", at_most=15)
            yield Figure(f"{name}, resident", [megabytes(process.pid, "Rss")], "MB")
        warm = [[int(pid) for pid in read(sandbox / "cgroup.procs").split()]
                for sandbox in Footprint(roles["worker"]).frozen()]
        require(warm, "the pool is empty")
        yield Figure(f"each of {len(warm)} warm C sandboxes, proportional",
                     [sum(megabytes(pid, "Pss") for pid in pids) for pids in warm],
                     "MB", at_most=30)


def measure(quick: bool) -> Iterator[Figure]:
    yield from queue_share(quick)
    yield from memory_at_rest()
