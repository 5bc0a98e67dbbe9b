"""What a program sees in its sandbox, and what one test can leave for the next."""

import json

import pytest

from stack import io_tests, job, verdicts


def printed(api, source, count=1, **fields):
    """What the program printed, as JSON, in each of count tests of one pass."""
    result = api.run(job(source, tests=[{"id": f"t{n}"} for n in range(count)], **fields))
    assert verdicts(result) == ["ok"] * count and len(result["passes"]) == 1, result
    return [json.loads(test["stdout"]["text"]) for test in result["tests"]]


ATTEMPTS = """
import ctypes, errno, json, os, resource, signal, socket, time
libc = ctypes.CDLL(None, use_errno=True)
def outcome(action):
    try:
        action()
        return "done"
    except OSError as error:
        return errno.errorcode[error.errno]
def call(result):
    if result < 0:
        raise OSError(ctypes.get_errno(), "")
"""


def test_a_program_is_nobody_special(api):
    [seen] = printed(api, ATTEMPTS + """
status = dict(line.split(":") for line in open("/proc/self/status"))
print(json.dumps({
    "ids": [*os.getresuid(), *os.getresgid(), *os.getgroups()],
    "capabilities": [int(status[f"Cap{name}"], 16) for name in ("Inh", "Prm", "Eff", "Bnd")],
    "no_new_privs": libc.prctl(39, 0, 0, 0, 0),
    "descriptors": [fd for fd in range(64) if outcome(lambda: os.fstat(fd)) == "done"],
    "blocked": len(signal.pthread_sigmask(signal.SIG_BLOCK, [])),
    "settings": [name for name in os.environ if name.startswith("STOCKADE")],
    "host": socket.gethostname(),
    "limits": [resource.getrlimit(limit) for limit in (
        resource.RLIMIT_STACK, resource.RLIMIT_CORE, resource.RLIMIT_NOFILE,
        resource.RLIMIT_FSIZE)],
    "writable": [folder for folder in ("/", "/usr", "/dev", "/job", "/build", "/stockade", "/work",
                                       "/tmp", "/dev/shm")
                 if outcome(lambda: open(f"{folder}/new", "x")) == "done"],
    "guest": [outcome(action) for action in (
        lambda: os.kill(1, signal.SIGSTOP), lambda: open("/proc/1/mem"),
        lambda: open("/proc/1/fd/1", "w"), lambda: open("/proc/1/exe"))],
    "filtered": [outcome(action) for action in (
        lambda: os.chroot("/"), lambda: os.unshare(os.CLONE_NEWUSER),
        lambda: call(libc.ptrace(0, 0, 0, 0)), lambda: socket.socket(socket.AF_NETLINK, 3))],
    "streams": [outcome(lambda: open(*how)) for how in (
        ("/dev/stdin",), ("/dev/stdout", "w"), ("/dev/stderr", "w"))],
}))""")
    assert seen == {
        "ids": [1002] * 6, "capabilities": [0] * 4, "no_new_privs": 1, "descriptors": [0, 1, 2],
        "blocked": 0, "settings": [], "host": "sandbox",
        "limits": [[128 << 20] * 2, [0, 0], [256, 256], [64 << 20] * 2],
        "writable": ["/work", "/tmp", "/dev/shm"],
        "guest": ["EPERM", "EACCES", "EACCES", "EACCES"],
        "filtered": ["ENOSYS"] * 4, "streams": ["done"] * 3}


def test_nothing_is_left_for_the_next_test(api):
    first, second = printed(api, ATTEMPTS + """
def use_a_port():
    server = socket.socket()
    server.bind(("127.0.0.1", 5000))
    server.listen()
    client = socket.create_connection(("127.0.0.1", 5000))
    server.accept()[0].close()
    client.close()
NEW = 0o3600
seen = {
    "files": [sorted(os.listdir(folder)) for folder in ("/work", "/work/a", "/tmp", "/dev/shm")],
    "data": open("a/data").read(),
    "root": [os.stat(".").st_mode, os.stat(".").st_mtime > 5, os.listxattr(".")],
    "processes": sum(name.isdigit() for name in os.listdir("/proc")),
    "nice": os.nice(0),
}
makers = (lambda: call(libc.shmget(7, 4096, NEW)), lambda: call(libc.semget(7, 1, NEW)),
          lambda: call(libc.msgget(7, NEW)), use_a_port,
          lambda: call(libc.mq_open(b"/q", os.O_CREAT | os.O_EXCL, 0o600, None)))
seen["made"] = [outcome(make) for make in makers]
seen["again"] = [outcome(make) for make in makers[:3]]
print(json.dumps(seen), flush=True)

open("a/data", "w").write("changed")
os.setxattr(".", "user.note", b"x")
outcome(lambda: os.setpriority(os.PRIO_PROCESS, 1, 5))
for root in "/tmp", "/dev/shm", "/work":
    os.chdir(root)
    os.symlink("/job", "link")
    os.mkfifo("fifo")
    for name in ".0", ".1":
        os.makedirs(f"{name}/x/y")
    for _ in range(100):
        os.mkdir("d" * 50)
        os.chdir("d" * 50)
    os.chmod(f"{root}/{'d' * 50}", 0)
os.utime("/work", (1, 1))
os.chmod("/work", 0)
if os.fork() == 0:
    os.setsid()
    time.sleep(600)
os._exit(0)
""", 2, files=[{"name": "a/data", "content": "given"}])
    assert first == second == {
        "files": [["a", "main.py"], ["data"], [], []], "data": "given", "root": [0o40755, True, []],
        "processes": 2, "nice": 0, "made": ["done"] * 5, "again": ["EEXIST"] * 3}


def test_a_socket_that_cannot_be_removed_costs_the_sandbox(api):
    result = api.run(job("""
import socket
print("@note" in open("/proc/net/unix").read())
kept = socket.socket(socket.AF_UNIX)
kept.bind("\\0note")
assert "@note" in open("/proc/net/unix").read()
one, other = socket.socketpair()
socket.send_fds(one, [b"x"], [kept.fileno(), one.fileno(), other.fileno()])
""", tests=io_tests(("", "False"), ("", "False"))))
    assert verdicts(result) == ["accepted"] * 2, result


def test_a_test_cannot_change_what_was_compiled_and_gets_default_signals(api):
    seen = printed(api, r"""
#include <dirent.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
int main(void) {
    char line[1024];
    int read_only = 0;
    for (FILE *mounts = fopen("/proc/self/mountinfo", "r"); fgets(line, sizeof(line), mounts);)
        read_only |= strstr(line, " /build ") && strstr(line, " ro,") && !fopen("/build/new", "w");
    int scratch = 0, changed = 0;
    for (DIR *tmp = opendir("/tmp"); readdir(tmp);) scratch++;
    for (int n = 1; n < 32; n++) changed += signal(n, SIG_IGN) == SIG_IGN;
    printf("[%d, %d, %d]", read_only, scratch - 2, changed);
}""", 2, language="c")
    assert seen == [[1, 0, 0]] * 2


def test_a_deep_folder_of_files_reaches_the_compiler_and_the_test(api):
    name = "d/" * 40 + "n.h"
    source = f'''#include <stdio.h>
#include "{name}"
int main(void) {{ printf("%d", N + !fopen("{name}", "r")); }}'''
    files = [{"name": name, "content": "#define N 7"}]
    assert printed(api, source, 2, language="c", files=files) == [7, 7]


def test_forks_fail_at_the_limit_and_the_next_test_has_them_all_again(api):
    first, second = printed(api, r"""
#include <stdio.h>
#include <unistd.h>
int main(void) {
    int made = 0;
    for (pid_t pid; made < 200 && (pid = fork()) >= 0; made++)
        if (pid == 0) pause();
    printf("%d", made);
}""", 2, language="c", limits={"memory_mb": 512})
    assert 60 <= first == second <= 64


TOUCH = r"""
#include <stdio.h>
#include <stdlib.h>
int main(void) {
    long mb;
    scanf("%ld", &mb);
    volatile char *block = malloc(mb << 20);
    for (long at = 0; at < mb << 20; at += 4096) block[at] = 1;
    while (getchar_unlocked() != EOF) {}
}"""


@pytest.mark.parametrize("touched, want", [
    ([96], ["memory_limit"]),
    ([60, 60, 96], ["ok", "ok", "memory_limit"]),
])
def test_the_memory_limit_is_the_same_after_the_compiler_and_after_a_big_test(api, touched, want):
    tests = [{"id": f"t{n}", "stdin": f"{mb}\n"} for n, mb in enumerate(touched)]
    assert verdicts(api.run(job(TOUCH, "c", {"memory_mb": 64}, tests=tests))) == want
