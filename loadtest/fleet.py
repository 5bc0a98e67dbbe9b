"""A stack with simulated workers, and what its roles spend."""

import os
import resource
from typing import Any

from idle import cpu_seconds
from rig import ROOT, Api, Json, Stack

SIMULATED_WORKERS = os.environ.get("SIMULATED_WORKERS", ROOT / "build" / "simulated-workers")
MAX_OPEN = 4000  # Requests that a load test has under way, each on a connection of its own.
BROKER = {"broker.max_connections": 2 * MAX_OPEN, "broker.max_waiters": 2 * MAX_OPEN,
          "broker.trusted_proxies": "127.0.0.1"}
# A busy host must not pass for a lost worker, or for a Redis that is away.
PATIENT = {"queue.lease_ms": 120_000, "redis.timeout_ms": 60_000}


def echo_job(token: str, source: str = "print(input())", tests: int = 1, **fields: Any) -> Json:
    """Its output is the token, which shows that a result belongs to this job."""
    return {"language": "python", "source": source, **fields,
            "tests": [{"id": f"t{n}", "stdin": token, "expected": token} for n in range(tests)]}


def echoes(result: Json, token: str) -> bool:
    return result.get("verdict") == "accepted" and all(
        test["stdout"]["text"].strip() == token for test in result["tests"])


class Fleet:
    """Starts a scheduler and a broker. Workers are started apart."""

    def __init__(self, stack: Stack) -> None:
        _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
        resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
        stack.redis.config_set("hash-max-listpack-value", 1024)  # As docs/capacity.md advises.
        stack.settings.update(PATIENT)
        self.stack = stack
        self.roles = {"Redis": stack.redis_process, "scheduler": stack.scheduler()}
        self.api: Api = stack.broker(BROKER)
        self.roles["broker"] = self.api.process

    def simulate(self, workers: int, slots: int, passes: int | None = None) -> Any:
        """Starts workers with that many slots each. They leave after `passes`, if it is given."""
        command = [SIMULATED_WORKERS, self.stack.redis_url, workers, slots]
        process = self.stack.spawn("simulated", command + ([passes] if passes else []), {
            "STOCKADE_" + name.upper().replace(".", "_"): str(value)
            for name, value in PATIENT.items()})
        if not passes:
            process.wait_event("ready")
        return process

    def keys(self, kind: str, count: int) -> list[str]:
        return [self.api.new_caller(f"{kind}-{n}", kind).key for n in range(count)]

    def cpu_seconds(self) -> dict[str, float]:
        return {name: cpu_seconds({process.pid}) for name, process in self.roles.items()}

    def redis_calls(self) -> int:
        """Commands so far, those within scripts included."""
        return int(self.stack.redis.info("stats")["total_commands_processed"])

    def redis_bytes(self) -> int:
        """What the data takes, without the buffers of clients and of the append-only file."""
        stats = self.stack.redis.memory_stats()
        return int(stats["total.allocated"] - stats["clients.normal"] - stats["aof.buffer"])
