"""What the load tests send, and when. A plan follows from its arguments and nothing else."""

import random
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from connections import from_address
from fleet import echo_job
from rig import Json

ROOMY = {"cpu_ms": 2000, "wall_ms": 6000}  # The most that a caller without a key may ask for.
HOSTILE_LIMITS = {"cpu_ms": 500, "wall_ms": 6000, "memory_mb": 64, "output_kb": 256}


@dataclass(frozen=True)
class Program:
    """Real workers run source. Simulated ones take test_ms a test, and answer with verdict."""

    verdict: str
    test_ms: int
    source: str


RIGHT = Program("accepted", 40, "print(input())")
WRONG = Program("wrong_answer", 40, "print(input()[1:])")
CRASH = Program("runtime_error", 40, "raise SystemExit(3)")
SPIN = Program("time_limit", 500, "while True:\n    pass")
HOG = Program("memory_limit", 200, "kept = [b'x' * 2**20 for _ in range(1024)]")
FLOOD = Program("output_limit", 100, "while True:\n    print('x' * 4095)")


@dataclass(frozen=True)
class Request:
    at_s: float
    group: str  # Latency is reported for each group.
    caller: str
    body: Json
    token: str
    expected: str  # A verdict, or the code of the error that must refuse it.


def request(at_s: float, group: str, caller: str, program: Program, tests: int = 1) -> Request:
    token = f"{group}-{at_s:.9f}"
    source = f"# simulate {program.verdict} {program.test_ms}\n{program.source}\n# {token}\n"
    limits = HOSTILE_LIMITS if program is SPIN else ROOMY
    if program in (HOG, FLOOD):
        limits = {**HOSTILE_LIMITS, **ROOMY}
    return Request(at_s, group, caller, echo_job(token, source, tests, limits=limits), token,
                   program.verdict)


@dataclass
class Crowd:
    """rate is the peak, in jobs a second. users holds a header for each caller with a key."""

    rate: float
    seconds: float
    users: list[str]
    draw: random.Random

    def arrivals(self, share: Callable[[float], float]) -> Iterator[float]:
        """A Poisson process. share maps the time, from 0 to 1, to a part of the peak rate."""
        at_s = 0.0
        while (at_s := at_s + self.draw.expovariate(self.rate)) < self.seconds:
            if self.draw.random() < share(at_s / self.seconds):
                yield at_s


def exam(crowd: Crowd) -> Iterator[Request]:
    """Students submit 5 tests each, ever faster up to the deadline."""
    for at_s in crowd.arrivals(lambda time: 0.1 + 0.9 * time ** 3):
        program, = crowd.draw.choices([RIGHT, WRONG, CRASH, SPIN], [70, 20, 8, 2])
        yield request(at_s, "students", crowd.draw.choice(crowd.users), program, tests=5)


def spike(crowd: Crowd) -> Iterator[Request]:
    """Visitors without a key come 20 times as fast for a third of the time, beside steady users."""
    for at_s in crowd.arrivals(lambda time: 0.9 if 1 / 3 <= time < 2 / 3 else 0.045):
        eager = crowd.draw.random() < 0.2  # A fifth of it comes from one address.
        address = 0 if eager else crowd.draw.randrange(1, 65536)
        yield request(at_s, "visitors", from_address(address), RIGHT)
    for at_s in crowd.arrivals(lambda _: 0.1):
        yield request(at_s, "users", crowd.draw.choice(crowd.users), RIGHT)


def hostile(crowd: Crowd) -> Iterator[Request]:
    """A quarter of the requests, from a tenth of the callers, break a limit or are malformed."""
    few = max(len(crowd.users) // 10, 1)
    for at_s in crowd.arrivals(lambda _: 0.75):
        yield request(at_s, "honest", crowd.draw.choice(crowd.users[few:]), RIGHT)
    for at_s in crowd.arrivals(lambda _: 0.25):
        caller = crowd.draw.choice(crowd.users[:few])
        if program := crowd.draw.choice([SPIN, HOG, FLOOD, CRASH, None]):
            yield request(at_s, "hostile", caller, program, tests=2)
        else:
            yield Request(at_s, "hostile", caller, echo_job("x", limits={"cpu_ms": -1}), "x",
                          "invalid_field")


SCENARIOS = {scenario.__name__: scenario for scenario in (exam, spike, hostile)}


def plan(name: str, rate: float, seconds: float, users: list[str]) -> list[Request]:
    crowd = Crowd(rate, seconds, users, random.Random(name))
    return sorted(SCENARIOS[name](crowd), key=lambda one: one.at_s)
