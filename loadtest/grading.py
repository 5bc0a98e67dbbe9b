"""Submissions of 20 tests, against a bubblewrap sandbox that compiles and runs for each test."""

from collections.abc import Iterator
from dataclasses import dataclass

from baselines import in_bubblewrap, runs_per_second
from figures import Figure, ratios
from programs import submission
from rig import CORES, jobs_per_second, own_stack, run_accepted, wait_for_pool

TESTS = 20


@dataclass
class Contest:
    """The sizes are for each core and turn."""

    language: str
    submissions: int
    sample: int  # The baseline's tests.
    targets: dict[str, float]  # By isolation.

    def measure(self, quick: bool) -> Iterator[Figure]:
        turns, count, sample = (1, CORES, CORES) if quick else (
            3, self.submissions * CORES, self.sample * CORES)
        ours: dict[str, list[float]] = {isolation: [] for isolation in self.targets}
        theirs = []
        salts = iter(range(10**6))
        with own_stack() as stack:
            def baseline(size: int) -> float:
                return runs_per_second([
                    in_bubblewrap(submission(self.language, salt, 1), stack.folder / str(salt))
                    for _, salt in zip(range(size), salts)])

            api = stack.whole(slots=CORES, languages=self.language)
            run_accepted(api, submission(self.language, next(salts), 1))
            baseline(1)
            for _ in range(turns):
                wait_for_pool(stack)
                theirs.append(baseline(sample))
                for isolation, rates in ours.items():
                    bodies = [{**submission(self.language, next(salts), TESTS),
                               "isolation": isolation} for _ in range(count)]
                    wait_for_pool(stack)
                    rates.append(TESTS * jobs_per_second(api, bodies, count))
        yield Figure(f"{self.language}: bubblewrap", theirs, "tests/s")
        for isolation, rates in ours.items():
            name = f"{self.language}, {isolation}: Stockade"
            yield Figure(f"{name}, {count} jobs", rates, "tests/s")
            yield Figure(f"{name} / bubblewrap", ratios(rates, theirs), "x",
                         at_least=self.targets[isolation])
