"""The container tier, and the choice of a worker's tiers. `make test-tiers` has the rest."""

import fcntl
import os
import struct

import pytest
from stack import Stack, as_options, io_tests, job, stockade, verdicts, wait_for
from tier_checks import hold_sandbox, processes_named, shared_namespaces, start, status_of

NS_GET_OWNER_UID = 0xB704


@pytest.fixture(scope="module")
def site():
    stack = Stack()
    try:
        yield stack, start(stack, "container", {"worker.tiers": "gvisor,container"},
                           languages="c,python")
    finally:
        stack.close()


def test_a_compiled_job_is_graded_and_its_evidence_names_the_tier(site):
    source = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); printf("%d", 2 * n); }'
    result = site[1].run(job(source, "c", tests=io_tests(("21", "42"), ("1", "3"))))
    assert verdicts(result) == ["accepted", "wrong_answer"]
    assert result["passes"][0]["tier"] == "container"
    assert result["passes"][0]["runtime"].startswith("bubblewrap 0.")


def test_a_program_is_on_the_hosts_kernel_with_a_filter_and_a_loopback(site):
    result = site[1].run(job(
        "import os, socket\n"
        "server = socket.create_server(('127.0.0.1', 0))\n"
        "socket.create_connection(server.getsockname())\n"
        "status = dict(line.split(':', 1) for line in open('/proc/self/status'))\n"
        "print(os.uname().release, os.getuid(), *(int(status[name], 16) for name in\n"
        "      ('Seccomp', 'NoNewPrivs', 'CapEff', 'CapBnd')))", tests=[{}, {}]))
    assert [test["stdout"]["text"] for test in result["tests"]] == [
        f"{os.uname().release} 1002 2 1 0 0\n"] * 2


def test_the_memory_limit_bites_and_the_next_test_runs(site):
    result = site[1].run(job("block = b'x' * (int(input()) << 20)", limits={"memory_mb": 32},
                             tests=[{"stdin": "200"}, {"stdin": "8"}]))
    assert verdicts(result) == ["memory_limit", "ok"]


def namespace_owner(pid):
    with open(f"/proc/{pid}/ns/user") as space:
        return struct.unpack("I", fcntl.ioctl(space, NS_GET_OWNER_UID, bytes(4)))[0]


def test_sandboxes_share_no_user_of_the_host(site):
    stack, api = site
    held = [hold_sandbox(api), hold_sandbox(api)]
    try:
        pids = wait_for(lambda: len(found := processes_named(stack, "sleeper")) == 2 and found)
        users = [int(status_of(pid)["Uid"].split()[0]) for pid in pids]
        users += map(namespace_owner, pids)
        assert len(set(users)) == 4 and min(users) > 0x70000000
        assert [shared_namespaces(pid) for pid in pids] == [set(), set()]
    finally:
        for job_id in held:
            api.call("DELETE", f"/v1/jobs/{job_id}")


def test_the_doctor_checks_each_tier():
    said = stockade("doctor", *as_options({"worker.tiers": "gvisor,container",
                                           "worker.languages": "python"})).stdout
    assert said.count("killed at its memory limit") == 2 and "(container)" in said


@pytest.mark.parametrize("settings, complaint", [
    ({"worker.tiers": "gvisor,jail"}, "jail is not gvisor, container or microvm"),
    ({"worker.tiers": "gvisor,gvisor"}, "names gvisor twice"),
    ({"worker.tiers": "container,microvm", "worker.microvm_emulate": "true",
      "worker.microvm_kernel": "/nonexistent"}, "there is no kernel in /nonexistent"),
], ids=["unknown", "twice", "no-kernel"])
def test_a_worker_does_not_start_without_a_tier_that_it_was_given(site, settings, complaint):
    done = stockade("worker", "--redis", site[0].redis_url, "--data-dir", site[0].folder / "none",
                    *as_options({"worker.languages": "python", **settings}))
    assert done.returncode != 0 and complaint in done.stderr
