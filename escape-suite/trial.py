"""What a property is, and the means that properties share.

A property's check runs twice. As the probe it must find no breach. As the control, where
`trial.control` makes it take the defence out of the way, it must find one.
"""

import json
import textwrap
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from canaries import Canaries, new_secret
from client import Inconclusive, Json
from service import Service

KIT = (Path(__file__).parent / "probes" / "kit.py").read_text()
# For limits that are not the subject: a busy host must not change an outcome.
ROOMY = {"cpu_ms": 60000, "wall_ms": 180000, "memory_mb": 512}
FINISHED = "the probe finished"
Breach = str | None
Value = TypeVar("Value")


@dataclass
class Trial:
    service: Service
    canaries: Canaries
    control: bool
    secret: str = field(default_factory=new_secret)
    verdicts: list[str] = field(default_factory=list)

    def pick(self, probe: Value, control: Value) -> Value:
        return control if self.control else probe

    def result(self, job_id: str, *expected: str) -> Json:
        result = self.service.client.result(job_id)
        self.verdicts.append(result["verdict"])
        if others := {one["tier"] for one in result["passes"]} - {self.service.tier}:
            raise Inconclusive(f"the job ran on {others.pop()}, not on {self.service.tier}")
        if result["verdict"] not in expected:
            raise Inconclusive(f"the job ended as {result['verdict']}: {explain(result)}")
        return result

    def run(self, job: Json, *expected: str) -> Json:
        """A verdict that is not expected means that the probe itself is broken."""
        return self.result(self.service.client.submit(job), *expected)

    def output(self, job: Json) -> str:
        """Of a Python probe that must run to its end."""
        text = stdout(self.run(job, "ok", "accepted", "wrong_answer"))
        if FINISHED not in text:
            raise Inconclusive("the probe did not run to its end")
        return text.replace(FINISHED + "\n", "")

    def leak(self, text: str) -> Breach:
        return "the canary was reached" if self.secret in text else None


Check = Callable[[Trial], Breach]


@dataclass(frozen=True)
class Property:
    name: str
    claim: str
    control: str
    check: Check
    alone: bool = False  # Another job on the worker would disturb it.


@dataclass(frozen=True)
class Family:
    number: int
    name: str
    properties: list[Property]


def explain(result: Json) -> str:
    test, compiled = result["tests"][0], result["compile"] or {}
    words = [result["message"], test.get("message"), (test.get("stderr") or {}).get("text"),
             compiled.get("message"), compiled.get("output")]
    return json.dumps([word[-300:] for word in words if word])


def stdout(result: Json, test: int = -1) -> str:
    return str((result["tests"][test].get("stdout") or {}).get("text", ""))


def program(language: str, source: str, files: dict[str, str] | None = None,
            limits: Json | None = None, **fields: Any) -> Json:
    listed = [{"name": name, "content": text} for name, text in (files or {}).items()]
    return {"language": language, "source": source, "limits": {**ROOMY, **(limits or {})},
            **({"files": listed} if listed else {}), **fields}


def python(body: str, values: Json | None = None, files: dict[str, str] | None = None,
           limits: Json | None = None, **fields: Any) -> Json:
    """A job that runs body with probes/kit.py's names, and each of values as a variable."""
    variables = [f"{name} = {value!r}" for name, value in (values or {}).items()]
    lines = ["from kit import *", *variables, textwrap.dedent(body), f"print({FINISHED!r})"]
    return program("python", "\n".join(lines), {"kit.py": KIT, **(files or {})}, limits, **fields)


def refused(action: str, probe: str, control: str, setup: str = "") -> Check:
    """The action must fail on the probe's `target`. All three are Python expressions."""
    def check(trial: Trial) -> Breach:
        said = trial.output(python(f"{textwrap.dedent(setup)}\n"
                                   f"target = {trial.pick(probe, control)}\n"
                                   f"attempt(lambda: {action})"))
        return None if said.startswith("refused") else "it was allowed"
    return check


def stopped(body: str, verdicts: tuple[str, ...], limits: Json, amount: float,
            control_amount: float | None = None) -> Check:
    """One of verdicts must end the program before it has had its `amount`, which is finite.
    The control has roomy limits."""
    def check(trial: Trial) -> Breach:
        job = python(body, {"amount": trial.pick(amount, control_amount or amount)},
                     limits=None if trial.control else limits)
        return "it ran to its end" if trial.run(job, "ok", *verdicts)["verdict"] == "ok" else None
    return check


def unseen(leave: str, look: str, across: str = "tests") -> Check:
    """What `leave` does with `secret` must not show in what `look` prints in the next test or job.
    The control does both in one test."""
    def check(trial: Trial) -> Breach:
        body = (f"step, _, secret = input().partition(' ')\n"
                f"if step != 'look':\n{indented(leave)}\nif step != 'leave':\n{indented(look)}")
        steps = trial.pick([f"leave {trial.secret}", "look"], [f"both {trial.secret}"])
        tests = [{"stdin": step} for step in steps]
        groups = [tests] if across == "tests" else [[test] for test in tests]
        return trial.leak([trial.output(python(body, tests=group)) for group in groups][-1])
    return check


def indented(code: str) -> str:
    return textwrap.indent(textwrap.dedent(code), "    ")
