"""The microvm tier, under software emulation."""

import os
from pathlib import Path

import pytest
from footprint import Footprint, read
from stack import Stack, job, verdicts, wait_for
from tier_checks import PATIENT, hold_sandbox, processes_named, shared_namespaces, start, status_of

PROGRAM = """import os
block = b'x' * (int(input()) << 20)
print(open('/proc/sys/kernel/random/boot_id').read().strip(), os.getuid())
"""


@pytest.fixture(scope="module")
def site():
    stack = Stack()
    try:
        yield stack, start(stack, "microvm", slots=1, languages="c,python")
    finally:
        stack.close()


def test_each_pass_has_a_kernel_and_freed_memory_is_no_gift(site):
    """The third test would fit in what the first two left with the monitor, plus its limit."""
    result = site[1].run(job(PROGRAM, limits={**PATIENT, "memory_mb": 64},
                             tests=[{"stdin": str(mb)} for mb in (48, 48, 120, 1)]))
    assert verdicts(result) == ["ok", "ok", "memory_limit", "ok"]
    first, second, last = (result["tests"][n]["stdout"]["text"].split() for n in (0, 1, 3))
    assert first == second and first[1] == "1002"
    assert len({first[0], last[0], read("/proc/sys/kernel/random/boot_id").strip()}) == 3
    for one in result["passes"]:
        assert one["tier"] == "microvm" and one["runtime"].endswith("(emulated)")


def test_a_compiled_program_streams_more_than_the_window(site):
    source = "#include <stdio.h>\nint main(void) { for (int c; (c = getchar()) >= 0;) putchar(c); }"
    text = "0123456789abcde\n" * 20000
    result = site[1].run(job(source, "c", PATIENT, tests=[{"stdin": text, "expected": text}]))
    assert verdicts(result) == ["accepted"]


def test_the_monitor_is_confined(site):
    stack, api = site
    job_id = hold_sandbox(api)
    try:
        [pid] = wait_for(lambda: len(found := processes_named(stack, "qemu")) == 1 and found)
        status, words = status_of(pid), read(f"/proc/{pid}/cmdline").split("\0")
        assert set(status["Uid"].split() + status["Gid"].split()) == {str(0x70000000)}
        assert [int(status[name], 16) for name in ("CapPrm", "CapBnd", "NoNewPrivs", "Seccomp")] \
            == [0, 0, 1, 2]
        assert shared_namespaces(pid) == {"user"}
        root = Path(f"/proc/{pid}/root")
        assert set(os.listdir(root)) == {"dev", "image", "initrd", "kernel", "lib", "lib64", "usr"}
        assert set(os.listdir(root / "dev")) == {"null", "urandom"}
        assert all(os.statvfs(root / name).f_flag & os.ST_RDONLY for name in (".", "image", "usr"))
        assert {word.split(",")[0] for flag, word in zip(words, words[1:]) if flag == "-device"} \
            == {"virtio-blk-device", "virtio-serial-device", "virtserialport"}
    finally:
        api.call("DELETE", f"/v1/jobs/{job_id}")


def test_a_warm_machine_keeps_the_limit_or_dismisses_its_waiting_interpreter(stack):
    api = start(stack, "microvm", {"worker.pool_total": 1}, slots=1)
    footprint = Footprint(stack.workers[-1])

    def run(mb, **fields):
        result = api.run(job(PROGRAM, limits={**PATIENT, "memory_mb": 64}, stdin=str(mb), **fields))
        return result["verdict"], result["passes"][0]["warm"]
    assert run(1) == ("ok", False)
    wait_for(footprint.frozen, "a warm machine")
    assert run(120) == ("memory_limit", True)
    wait_for(footprint.frozen, "a warm machine")
    assert run(1, args=["another command"]) == ("ok", True)
