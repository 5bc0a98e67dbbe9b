"""Sends a plan in an open loop: each request leaves at its time, whatever became of the others.

Latency counts from the planned time, so a generator that falls behind hides no delay.
"""

import asyncio
from dataclasses import dataclass
from typing import Literal

from connections import Client
from fleet import MAX_OPEN, echoes
from rig import Json
from scenarios import Request

Kind = Literal["right", "wrong", "refused", "unanswered", "unsent"]


@dataclass(frozen=True)
class Outcome:
    request: Request
    kind: Kind
    detail: str  # The verdict, or the error's code.
    late_s: float  # From the planned time to the real one.
    latency_s: float
    slot_s: float = 0  # How long its passes held slots.


def judge(request: Request, status: int, answer: Json) -> tuple[Kind, str]:
    if status != 200:
        code = answer["error"]["code"]
        if status in (429, 503):
            return "refused", code
        return "right" if code == request.expected else "wrong", code
    verdicts = [answer["verdict"], *(test["verdict"] for test in answer["tests"])]
    if verdicts != [request.expected] * (1 + len(request.body["tests"])):
        return "wrong", " ".join(verdicts)
    if request.expected == "accepted" and not echoes(answer, request.token):
        return "wrong", "another job's output"
    return "right", request.expected


async def send(client: Client, request: Request, due: float, give_up: float) -> Outcome:
    clock = asyncio.get_running_loop().time
    late_s = clock() - due
    try:
        async with asyncio.timeout_at(give_up):
            status, answer = await client.run(request.caller, request.body)
    except OSError as failure:
        return Outcome(request, "unanswered", type(failure).__name__, late_s, clock() - due)
    slot_s = sum(one["wall_ms"] for one in answer.get("passes", [])) / 1000
    return Outcome(request, *judge(request, status, answer), late_s, clock() - due, slot_s)


async def send_all(port: int, plan: list[Request], patience_s: float,
                   max_open: int) -> list[Outcome]:
    client, clock = Client(port), asyncio.get_running_loop().time
    started = clock()
    give_up = started + (plan[-1].at_s if plan else 0) + patience_s
    outcomes: list[Outcome] = []
    under_way: set[asyncio.Task[Outcome]] = set()
    sent = []
    for request in plan:
        due = started + request.at_s
        await asyncio.sleep(max(due - clock(), 0))
        if len(under_way) >= max_open:
            outcomes.append(Outcome(request, "unsent", "too many open", 0, 0))
            continue
        sent.append(asyncio.create_task(send(client, request, due, give_up)))
        under_way.add(sent[-1])
        sent[-1].add_done_callback(under_way.discard)
    outcomes += await asyncio.gather(*sent)
    client.close()
    return outcomes


def generate(port: int, plan: list[Request], patience_s: float = 120,
             max_open: int = MAX_OPEN) -> list[Outcome]:
    """Returns an outcome for each request, at most patience_s after the last was due."""
    return asyncio.run(send_all(port, plan, patience_s, max_open))
