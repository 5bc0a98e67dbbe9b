"""Jobs a second from submit to result with workers that do nothing, against BullMQ on one Redis."""

import asyncio
import contextlib
import itertools
import json
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, replace

from connections import Client, with_key
from figures import Figure, ratios
from fleet import Fleet, echo_job, echoes
from idle import cpu_seconds
from rig import ROOT, Json, Stack, WrongResult, own_stack, require, wait_for

SLOTS = 64  # Of the one worker process on each side.
READERS = 32  # Requests that read one batch's results.
BASELINE = ROOT / "loadtest" / "bullmq"
PACKAGES = ROOT / "build" / "bullmq"


@dataclass
class Order:
    """at_once senders each submit a group of jobs, read all its results, and go on to the next."""

    groups: int
    group_size: int
    at_once: int


@dataclass
class Side:
    run: Callable[[Order], float]  # Returns the seconds that it took.
    cpu_seconds: Callable[[], dict[str, float]]


def check(result: Json, token: str) -> None:
    if not echoes(result, token):
        raise WrongResult(f"{token} got {result}")


async def run_group(client: Client, caller: str, tokens: list[str]) -> None:
    if len(tokens) == 1:
        _, result = await client.run(caller, echo_job(tokens[0]))
        check(result, tokens[0])
        return
    status, batch = await client.call("POST", "/v1/batches", caller,
                                      {"jobs": [echo_job(token) for token in tokens]})
    require(status == 202 and all("id" in entry for entry in batch["jobs"]), "a refused batch")
    unread = zip(batch["jobs"], tokens, strict=True)

    async def read() -> None:
        for entry, token in unread:
            _, result = await client.result(caller, entry["id"])
            check(result, token)
    await asyncio.gather(*(read() for _ in range(READERS)))


def stockade_side(fleet: Fleet) -> Side:
    worker, caller = fleet.simulate(1, SLOTS), with_key(fleet.keys("service", 1)[0])
    tokens = (f"job-{n}" for n in itertools.count())

    async def run(order: Order) -> float:
        client, groups = Client(fleet.api.port), iter(range(order.groups))

        async def send() -> None:
            for _ in groups:
                await run_group(client, caller, list(itertools.islice(tokens, order.group_size)))
        started = time.perf_counter()
        await asyncio.gather(*(send() for _ in range(order.at_once)))
        seconds = time.perf_counter() - started
        client.close()
        return seconds
    return Side(lambda order: asyncio.run(run(order)),
                lambda: {**fleet.cpu_seconds(), "worker": cpu_seconds({worker.pid}),
                         "client": time.process_time()})


def install_bullmq() -> None:
    lock = "package-lock.json"
    stamp = PACKAGES / "node_modules" / lock
    if stamp.exists() and stamp.read_bytes() == (BASELINE / lock).read_bytes():
        return
    PACKAGES.mkdir(parents=True, exist_ok=True)
    for name in ("package.json", lock):
        shutil.copy(BASELINE / name, PACKAGES)
    subprocess.run(["npm", "ci", "--prefix", PACKAGES, "--ignore-scripts", "--no-audit",
                    "--no-fund", "--loglevel=error"], stdout=subprocess.DEVNULL, check=True)
    shutil.copy(BASELINE / lock, stamp)


@contextlib.contextmanager
def bullmq_side(stack: Stack) -> Iterator[Side]:
    install_bullmq()
    command = ["node", str(BASELINE / "baseline.mjs"), str(PACKAGES), str(stack.socket)]
    worker = stack.spawn("bullmq", [*command, "work", SLOTS])
    wait_for(lambda: "ready" in worker.text() or worker.child.poll() is not None, "BullMQ")
    require(worker.child.poll() is None, f"BullMQ's worker ended: {worker.text()}")
    with subprocess.Popen([*command, "add"], stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                          text=True) as client:
        def run(order: Order) -> float:
            assert client.stdin and client.stdout
            print(json.dumps({"job": echo_job(""), **asdict(order)}), file=client.stdin, flush=True)
            answer = json.loads(client.stdout.readline() or "{}")
            require(answer.get("wrong") == 0, f"BullMQ's client says {answer}")
            return float(answer["seconds"])
        pids = {"Redis": stack.redis_process.pid, "worker": worker.pid, "client": client.pid}
        try:
            yield Side(run, lambda: {name: cpu_seconds({pid}) for name, pid in pids.items()})
        finally:
            client.terminate()


def compare(name: str, order: Order, turns: int, fleet: Fleet,
            sides: dict[str, Side]) -> Iterator[Figure]:
    jobs = order.groups * order.group_size
    rates: dict[str, list[float]] = {who: [] for who in sides}
    costs: dict[str, list[dict[str, float]]] = {who: [] for who in sides}
    calls: dict[str, list[float]] = {who: [] for who in sides}
    for side in sides.values():  # Node compiles what runs often.
        side.run(replace(order, groups=order.groups // 2))
    for _, (who, side) in itertools.product(range(turns), sides.items()):
        before, calls_before = side.cpu_seconds(), fleet.redis_calls()
        rates[who].append(jobs / side.run(order))
        costs[who].append({part: 1000 * (spent - before[part]) / jobs
                           for part, spent in side.cpu_seconds().items()})
        calls[who].append((fleet.redis_calls() - calls_before) / jobs)
    for who in sides:
        yield Figure(f"{name}, {who}", rates[who], "jobs/s")
        for part in costs[who][0]:
            yield Figure(f"  CPU of {part}", [cost[part] for cost in costs[who]], "ms/job")
        yield Figure("  commands in Redis", calls[who], "a job")
    totals = {who: [sum(cost.values()) for cost in costs[who]] for who in sides}
    yield Figure(f"{name}, jobs per CPU second over BullMQ's",
                 ratios(totals["BullMQ"], totals["Stockade"]), "x")
    yield Figure(f"{name}, jobs per second over BullMQ's",
                 ratios(rates["Stockade"], rates["BullMQ"]), "x", at_least=0.5)


def measure(quick: bool) -> Iterator[Figure]:
    turns, jobs = (2, 2000) if quick else (5, 4000)
    with own_stack() as stack, bullmq_side(stack) as bullmq:
        # A rewrite would fall into one side's turn, and copy the other's jobs too.
        stack.redis.config_set("auto-aof-rewrite-percentage", 0)
        fleet = Fleet(stack)
        sides = {"Stockade": stockade_side(fleet), "BullMQ": bullmq}
        yield from compare("single", Order(jobs, 1, 2 * SLOTS), turns, fleet, sides)
        yield from compare("bulk", Order(jobs // 250, 250, 4), turns, fleet, sides)
