"""What the tests of the tiers share."""

import os
import sys
from pathlib import Path

from footprint import Footprint, read
from stack import ROOT, job, wait_for

sys.path.append(str(ROOT / "escape-suite"))
import tier_setup  # noqa: E402

PATIENT = {"cpu_ms": 60000, "wall_ms": 180000}
# Its second test takes the name "sleeper", and holds the sandbox until the job is cancelled.
SLEEPER = job("""import ctypes, time
if seconds := int(input()):
    ctypes.CDLL(None).prctl(15, b"sleeper")
    time.sleep(seconds)
""", limits=PATIENT, tests=[{"stdin": "0"}, {"stdin": "170"}])


def start(stack, tier, settings=None, **worker):
    """Returns an admin's view of a stack whose policy puts its jobs on the tier."""
    # A stall of the host must not cost a lease, since the tests look at a job's first pass.
    chosen = {"queue.lease_ms": 120_000, **tier_setup.settings(tier, stack.folder)}
    return stack.whole({**chosen, **(settings or {})}, **worker)


def hold_sandbox(api):
    """Returns the id of a job that is running."""
    job_id = api.submit(SLEEPER)
    wait_for(lambda: api.get(job_id)["tests"][0]["verdict"], "the first test to end")
    return job_id


def status_of(pid):
    lines = (line.partition(":") for line in read(f"/proc/{pid}/status").splitlines())
    return {name: value.strip() for name, _, value in lines}


def processes_named(stack, prefix):
    return [pid for pid in Footprint(stack.workers[-1]).pids()
            if read(f"/proc/{pid}/comm").startswith(prefix)]


def shared_namespaces(pid):
    """The kinds of namespace that a process shares with this one."""
    return {kind for kind in ("cgroup", "ipc", "mnt", "net", "pid", "user", "uts")
            if os.readlink(Path(f"/proc/{pid}/ns", kind)) == os.readlink(f"/proc/self/ns/{kind}")}
