"""The service under test: a stack of the suite's own, or one that is installed on this host."""

import json
import os
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import tier_setup
from canaries import new_secret
from client import PATIENCE_S, Client, Inconclusive, Json, eventually
from worker_host import WorkerHost

SLOTS = 4  # Two properties at a time, and some need two jobs at once.


@dataclass(frozen=True)
class Service:
    client: Client
    host: WorkerHost
    binary: Path
    log: Path | None
    tier: str


def plain_environment() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if not name.startswith("STOCKADE_")}


def ready_line(log: Path) -> Json | None:
    for line in log.read_text(errors="replace").split("\n")[:-1]:
        if line.startswith("{") and "admin_key_file" in line:
            return dict(json.loads(line))
    return None


@contextmanager
def own_service(binary: Path, tier: str) -> Iterator[Service]:
    environment = {**plain_environment(), "ESCAPE_CANARY": new_secret()}
    if "STOCKADE_IMAGES" in os.environ:
        environment["STOCKADE_WORKER_IMAGES"] = os.environ["STOCKADE_IMAGES"]
    with tempfile.TemporaryDirectory(prefix="stockade-escape-") as name:
        folder = Path(name)
        folder.chmod(0o755)
        log, data = folder / "log", folder / "data"
        settings = {"worker.pool_max": "2", **tier_setup.settings(tier, folder)}
        with log.open("wb") as file:
            serve = subprocess.Popen(
                [str(binary), "serve", "--data-dir", str(data), "--listen", "127.0.0.1:0",
                 "--slots", str(SLOTS),
                 *(word for pair in settings.items() for word in ("--set", "=".join(pair)))],
                stdin=subprocess.DEVNULL, stdout=file, stderr=file, env=environment)
        try:
            eventually(lambda: serve.poll() is not None or ready_line(log))
            if not (ready := ready_line(log)):
                raise Inconclusive(f"the stack did not start: {log.read_text()[-1000:]}")
            client = Client(f"http://127.0.0.1:{ready['port']}",
                            (data / "admin.key").read_text().strip())
            host = WorkerHost(data / "worker")
            yield Service(client, host, binary, log, tier)
        finally:
            serve.terminate()
            serve.wait(PATIENCE_S)
        if left := [str(cgroup) for cgroup in host.cgroups if cgroup.exists()]:
            raise Inconclusive(f"the stopped worker left {', '.join(left)}")


def installed_service(client: Client, data_dir: Path, binary: Path, log: Path | None,
                      tier: str) -> Service:
    """Refuses a service whose jobs might run where the suite's canaries and checks are not."""
    if client.ask("GET", "/v1/me")["kind"] not in ("admin", "service"):
        raise Inconclusive("the suite needs a service or admin key, for its limits and job rate")
    if max(language["workers"] for language in client.ask("GET", "/v1/languages")) != 1:
        raise Inconclusive("the service must have exactly one worker, on this host")
    host = WorkerHost(data_dir)
    job_id = start_sleeper(client)
    try:
        if not host.in_use():
            raise Inconclusive(f"the service's jobs do not run on the worker of {data_dir}")
    finally:
        client.cancel(job_id)
    return Service(client, host, binary, log, tier)


def start_sleeper(client: Client) -> str:
    """Returns a job that has a sandbox, and keeps it until it is cancelled."""
    job_id = client.submit({
        "language": "python", "source": "import time\ntime.sleep(int(input()))",
        "tests": [{"stdin": "0"}, {"stdin": "170"}],
        "limits": {"cpu_ms": 60000, "wall_ms": 180000}})
    if not eventually(lambda: client.get(job_id)["tests"][0]["verdict"]):
        client.cancel(job_id)
        raise Inconclusive("no worker took a Python job")
    return job_id
