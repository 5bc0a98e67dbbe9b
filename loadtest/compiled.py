"""Compiled submissions of 20 tests, against a sandbox that compiles and runs for each test."""

from collections.abc import Iterator

from figures import Figure
from grading import Contest

CONTESTS = (
    Contest("cpp", 10, 2, {"process": 20}),
    Contest("rust", 4, 2, {"process": 4}),
    Contest("go", 5, 5, {"process": 3}),
    Contest("c", 10, 25, {"process": 2}),
    Contest("java", 2, 2, {"process": 4}),
)


def measure(quick: bool) -> Iterator[Figure]:
    for contest in CONTESTS:
        yield from contest.measure(quick)
