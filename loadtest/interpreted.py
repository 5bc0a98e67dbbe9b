"""Python and JavaScript submissions of 20 tests, against a sandbox for each test."""

from collections.abc import Iterator

from figures import Figure
from grading import Contest

CONTESTS = (
    Contest("python", 10, 80, {"process": 0.8, "shared": 2}),
    Contest("javascript", 3, 15, {"process": 0.8, "shared": 2}),
)


def measure(quick: bool) -> Iterator[Figure]:
    for contest in CONTESTS:
        yield from contest.measure(quick)
