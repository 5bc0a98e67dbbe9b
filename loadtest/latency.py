"""A one-line job over HTTP with a warm pool, against bubblewrap and a cold `runsc run`."""

import time
from collections.abc import Callable, Iterator

from baselines import in_bubblewrap, in_runsc
from figures import Figure, percentile, ratios
from programs import one_line
from rig import CORES, Stack, own_stack, run_accepted, wait_for_pool

WARM_UPS = 2


def milliseconds(stack: Stack, work: Callable[[], object]) -> float:
    wait_for_pool(stack)
    started = time.perf_counter()
    work()
    return 1000 * (time.perf_counter() - started)


def measure_language(language: str, turns: int) -> Iterator[Figure]:
    ours, theirs, cold, warm = [], [], [], []
    with own_stack() as stack:
        api = stack.whole(slots=CORES, languages=language)
        for turn in range(WARM_UPS + turns):
            body, folder = one_line(language, turn), stack.folder / str(turn)
            theirs.append(milliseconds(stack, in_bubblewrap(body, folder / "bubblewrap")))
            ours.append(milliseconds(
                stack, lambda: warm.append(run_accepted(api, body)["passes"][0]["warm"])))
            if turn % 5 == 4:
                cold.append(milliseconds(stack, in_runsc(body, folder / "runsc")))
    beside_cold = ours[4::5]
    ours, theirs, warm = ours[WARM_UPS:], theirs[WARM_UPS:], warm[WARM_UPS:]
    for side, times in (("Stockade", ours), ("bubblewrap", theirs)):
        yield Figure(f"{language}: {side}", times, "ms")
        yield Figure(f"{language}: {side}, 99th percentile", [percentile(times, 99)], "ms")
    yield Figure(f"{language}: jobs that found a warm sandbox", [100 * sum(warm) / turns], "%")
    yield Figure(f"{language}: cold runsc run", cold, "ms")
    yield Figure(f"{language}: Stockade / bubblewrap", ratios(ours, theirs), "x", at_most=0.75)
    yield Figure(f"{language}: Stockade / cold runsc", ratios(beside_cold, cold), "x",
                 at_most=0.5 if language == "python" else None)


def measure(quick: bool) -> Iterator[Figure]:
    for language in ("python", "javascript"):
        yield from measure_language(language, 5 if quick else 100)
