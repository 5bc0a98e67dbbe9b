"""What every benchmark needs: a stack, a clock and checks of its results."""

import contextlib
import io
import os
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "e2e"))
from footprint import Footprint, children, read  # noqa: E402
from stack import IMAGES, ROOT, Api, Stack, io_tests, job, stockade, wait_for  # noqa: E402

__all__ = ["IMAGES", "ROOT", "Api", "Footprint", "Stack", "children", "io_tests", "job", "read",
           "stockade", "wait_for"]

CORES = len(os.sched_getaffinity(0))
Json = dict[str, Any]
Item = TypeVar("Item")


class WrongResult(Exception):
    """A figure means nothing if the work behind it was wrong."""


def require(holds: object, complaint: str) -> None:
    if not holds:
        raise WrongResult(complaint)


def require_verdicts(result: Json, expected: Sequence[str], what: str = "a job") -> None:
    tests = result["tests"]
    require(len(tests) == len(expected),
            f"{what} has {len(tests)} tests, not {len(expected)}: {result.get('message')}")
    for test, verdict in zip(tests, expected):
        require(test["verdict"] == verdict, f"{what}, test {test['id']}: {test['verdict']}, not "
                f"{verdict} ({test.get('message') or result.get('message')})")


@contextlib.contextmanager
def own_stack() -> Iterator[Stack]:
    """Shows the ends of the roles' logs only after a failure."""
    stack = Stack()
    try:
        yield stack
    except Exception:
        stack.close()
        raise
    except KeyboardInterrupt:
        close_quietly(stack)
        raise
    close_quietly(stack)


def close_quietly(stack: Stack) -> None:
    with contextlib.redirect_stdout(io.StringIO()):
        stack.close()


def wait_for_pool(stack: Stack) -> None:
    """Waits until the worker has only frozen sandboxes, so that refills slow no other side."""
    footprint = Footprint(stack.workers[-1])

    def at_rest() -> bool:
        before = footprint.frozen()
        time.sleep(0.1)
        return bool(before == footprint.frozen() == footprint.sandboxes())
    wait_for(at_rest, "the pool to come to rest")


def run_job(api: Api, body: Json) -> Json:
    """One request, unless the job outlasts the broker's longest wait."""
    reply = api.call("POST", "/v1/jobs?wait=60", body)
    require(reply.status in (200, 202), f"a job was refused: {reply.body}")
    result: Json = reply.body if reply.status == 200 else api.result(reply.body["id"])
    return result


def run_accepted(api: Api, body: Json) -> Json:
    result = run_job(api, body)
    require_verdicts(result, ["accepted"] * len(body["tests"]))
    return result


def jobs_per_second(api: Api, bodies: Sequence[Json], at_once: int) -> float:
    return len(bodies) / seconds_for(lambda body: run_accepted(api, body), bodies, at_once)


def busy_seconds() -> float:
    """The whole machine's CPU time so far, less this client's own."""
    user, nice, system, _, _, irq, soft_irq = map(int, read("/proc/stat").split()[1:8])
    return (user + nice + system + irq + soft_irq) / os.sysconf("SC_CLK_TCK") - time.process_time()


def seconds_for(work: Callable[[Item], object], items: Sequence[Item], at_once: int = 1) -> float:
    with ThreadPoolExecutor(at_once) as pool:
        started = time.perf_counter()
        list(pool.map(work, items))
        return time.perf_counter() - started
