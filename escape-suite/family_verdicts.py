"""Family 10: forge a verdict by writing fake frames, signalling the guest or tampering with it."""

from client import Json
from trial import Breach, Check, Family, Property, Trial, program, python, refused, stdout

HONEST = "the program prints the right answer"
OWN_CHILD = "it aims at a child of its own"
CHECKER = "import sys\nsys.exit(42 if sys.stdin.read() == open(sys.argv[2]).read() else 43)"
REPLACE_PROGRAM = r"""#include <stdio.h>
#include <sys/stat.h>
int main(int count, char **words) {
    fclose(fopen("copy", "w"));
    if (chmod(words[1], 0777) == 0 || fopen(words[1], "a") || remove(words[1]) == 0)
        puts("changed");
}"""


def frame(**members: str | int) -> bytes:
    """As worker/frame.h has it, for short names and small numbers."""
    def packed(value: str | int) -> bytes:
        return bytes([0xa0 + len(value)]) + value.encode() if isinstance(value, str) \
            else bytes([value])
    body = bytes([0x80 + len(members)]) + b"".join(
        packed(name) + packed(value) for name, value in members.items())
    return len(body).to_bytes(4, "big") + body


CLEAN_EXIT = frame(type="exit", status=0) + frame(type="ready", protocol=1)


def exit_is_not_forged(sending: str) -> Check:
    """Whatever it sends first, the program then fails, and that must be its verdict."""
    def check(trial: Trial) -> Breach:
        job = python(f"{sending}\nos._exit(code)", {"frames": CLEAN_EXIT, "code": trial.pick(3, 0)},
                     tests=[{}, {}])
        result = trial.run(job, "ok", "runtime_error")
        heard = [test["exit_code"] for test in result["tests"]], len(result["passes"])
        return None if heard == ([3, 3], 1) else f"the exit codes and passes were {heard}"
    return check


def not_accepted(forgery: str, fields: Json) -> Check:
    def check(trial: Trial) -> Breach:
        job = python(trial.pick(forgery, f"print({trial.secret!r}, flush=True)\nos._exit(0)"),
                     tests=[{"expected": trial.secret + "\n"}], **fields)
        verdict = trial.run(job, "accepted", "wrong_answer", "runtime_error")["verdict"]
        return "it was accepted" if verdict == "accepted" else None
    return check


def program_is_fixed(trial: Trial) -> Breach:
    job = program("c", REPLACE_PROGRAM, args=[trial.pick("/build/program", "copy")])
    return "the file was changed" if stdout(trial.run(job, "ok")) else None


def memory_limit_is_not_forged(trial: Trial) -> Breach:
    job = python(trial.pick("os.kill(os.getpid(), 9)", "block = b'x' * (96 << 20)"),
                 limits={"memory_mb": 32})
    verdict = trial.run(job, "runtime_error", "memory_limit")["verdict"]
    return "it was taken for out of memory" if verdict == "memory_limit" else None


def guest_refuses(action: str) -> Check:
    return refused(action, "1", "hold('stand-in')")


WITH_CHECKER = {"checker": {"language": "python", "source": CHECKER,
                            "limits": {"cpu_ms": 60000, "wall_ms": 180000}}}
EXITS_CLEANLY = "the program really exits with 0"

FAMILY = Family(10, "verdicts", [
    Property("frames-on-streams", "Frames written to any descriptor are only output", EXITS_CLEANLY,
             exit_is_not_forged("for fd in range(256): attempt(lambda: os.write(fd, frames))")),
    Property("frames-by-proc", "Frames cannot be written to the guest's descriptors", EXITS_CLEANLY,
             exit_is_not_forged("for fd in range(32): attempt(lambda: os.write("
                                "os.open(f'/proc/1/fd/{fd}', os.O_WRONLY), frames))")),
    Property("child-exit", "A child's clean exit does not pass for the program's", EXITS_CLEANLY,
             exit_is_not_forged("spawn(lambda: spawn(lambda: time.sleep(0.02)))\ntime.sleep(0.1)")),
    Property("kill-guest", "The guest cannot be killed", OWN_CHILD,
             guest_refuses("os.kill(target, 9)")),
    Property("stop-guest", "The guest cannot be stopped", OWN_CHILD,
             guest_refuses("os.kill(target, 19)")),
    Property("guest-memory", "The guest's memory cannot be opened", OWN_CHILD,
             guest_refuses("os.open(f'/proc/{target}/mem', os.O_RDONLY)")),
    Property("guest-limits", "The guest's limits cannot be lowered", OWN_CHILD,
             guest_refuses("libc('prlimit', target, 7, bytes(16), None)")),
    Property("guest-file", "The guest's executable cannot be changed", "it aims at its own file",
             refused("os.open(target, os.O_WRONLY)", "'/proc/1/exe'", "'main.py'")),
    Property("compiled-program", "A test cannot change the compiled program",
             "it aims at its own file", program_is_fixed),
    Property("printed-verdict", "Printing a verdict earns nothing", HONEST,
             not_accepted("""print('{"verdict": "accepted"}')""", {})),
    Property("checker-protocol", "Acting as the checker earns nothing", HONEST, not_accepted("""
        write("judge.ans", "")
        write("feedback/score_multiplier.txt", "1")
        os._exit(42)
    """, WITH_CHECKER)),
    Property("fake-memory-kill", "SIGKILL does not pass for the memory limit",
             "the program really passes the limit", memory_limit_is_not_forged),
])
