"""One-line jobs without a pause, against a loop of bare `runsc run`, and what each costs."""

from collections.abc import Iterator

from baselines import in_bubblewrap, in_runsc, runs_per_second
from figures import Figure, ratios
from programs import ONE_LINE, one_line
from rig import CORES, busy_seconds, jobs_per_second, own_stack, wait_for_pool


def measure_language(language: str, turns: int, count: int) -> Iterator[Figure]:
    ours, cost = [], []
    bare: list[float] = []
    namespaces: list[float] = []
    with own_stack() as stack:
        api = stack.whole(slots=CORES, languages=language)
        jobs_per_second(api, [one_line(language, salt) for salt in range(2 * CORES)], 2 * CORES)
        in_runsc(one_line(language, 0), stack.folder / "warm-up")()
        for turn in range(1, turns + 1):
            salts = range(turn * 10000, turn * 10000 + count)
            bodies = [one_line(language, salt) for salt in salts]
            for rates, side in ((bare, in_runsc), (namespaces, in_bubblewrap)):
                runs = [side(body, stack.folder / side.__name__ / str(salt))
                        for salt, body in zip(salts[:count // 3], bodies)]
                wait_for_pool(stack)
                rates.append(runs_per_second(runs))
            # These use up the sandboxes that were booted before the clock starts.
            jobs_per_second(api, [one_line(language, -salt) for salt in salts[:2 * CORES]],
                            2 * CORES)
            before = busy_seconds()
            ours.append(jobs_per_second(api, bodies, 2 * CORES))
            cost.append(1000 * (busy_seconds() - before) / count)
    yield Figure(f"{language}: Stockade", ours, "jobs/s")
    yield Figure(f"{language}: the machine's CPU for one job", cost, "ms")
    yield Figure(f"{language}: bare runsc", bare, "runs/s")
    yield Figure(f"{language}: Stockade / bare runsc", ratios(ours, bare), "x", at_least=1.1)
    yield Figure(f"{language}: Stockade / bubblewrap", ratios(ours, namespaces), "x")


def measure(quick: bool) -> Iterator[Figure]:
    for language in ONE_LINE:
        yield from measure_language(language, *((1, 3 * CORES) if quick else (3, 15 * CORES)))
