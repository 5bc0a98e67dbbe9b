"""`stockade serve`, and the private stack of a client command."""

import os
import pwd
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path

import pytest

from stack import STOCKADE, Api, Process, environment, job, stockade, wait_for

PARTS = ("redis", "worker", "scheduler", "broker")
SECRET = "marked-webhook-secret"


class Serve(Process):
    def __init__(self, folder, log):
        super().__init__([STOCKADE, "serve", "--listen", "127.0.0.1:0", "--data-dir", folder,
                          "--slots", 1, "--set", "worker.languages=python",
                          "--set", "worker.drain_ms=0"],
                         log, {"STOCKADE_WEBHOOKS_SECRET": SECRET})
        self.folder = folder

    def api(self):
        port = self.wait_event("ready")["port"]
        return Api(port, (self.folder / "admin.key").read_text().strip())

    def of(self, part, event):
        return [line for line in self.events(event) if line["process"] == part]

    def pid_of(self, part):
        return self.of(part, "process_started")[-1]["pid"]


@pytest.fixture
def serve(tmp_path):
    """Starts serve in a folder that only root can reach, with a long and awkward path."""
    started = []
    (tmp_path / "closed").mkdir(0o700)

    def start():
        folder = tmp_path / "closed" / ("long " * 30) / "50% ?#é"
        started.append(Serve(folder, tmp_path / f"serve-{len(started)}.log"))
        return started[-1]
    yield start
    for process in started:
        process.stop()
        print(process.text()[-4000:])


def is_gone(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except (FileNotFoundError, ProcessLookupError):
        return True


def uid_of(pid):
    return int(Path(f"/proc/{pid}/status").read_text().partition("\nUid:")[2].split()[0])


def prints(api, text):
    return api.run(job(f"print({text!r})"))["tests"][0]["stdout"]["text"] == text + "\n"


def test_it_runs_jobs_with_only_the_worker_as_root_and_leaves_nothing(serve):
    server = serve()
    api = server.api()
    assert prints(api, "hello")
    assert server.wait_event("listening")["port"] == api.port
    assert len(server.events("ready")) == 1
    assert (server.folder / "admin.key").stat().st_mode & 0o777 == 0o600

    pids = {part: server.pid_of(part) for part in PARTS}
    nobody = pwd.getpwnam("nobody").pw_uid
    assert [uid_of(pids[part]) for part in PARTS] == [nobody, 0, nobody, nobody]
    for part in PARTS[1:]:
        assert Path(f"/proc/{pids[part]}/cmdline").read_text().split("\0")[1:] == [part, ""]
    worker_environment = Path(f"/proc/{pids['worker']}/environ").read_bytes()
    assert b"STOCKADE_WORKER_SLOTS=1\0" in worker_environment
    assert SECRET.encode() not in worker_environment

    second = serve()
    assert second.child.wait() == 3
    assert "is in use by another Stockade" in second.text()

    cgroup = Path(server.of("worker", "process_ready")[0]["cgroup"])
    assert cgroup.exists()
    assert server.stop() == 0
    assert all(map(is_gone, pids.values())) and not cgroup.exists()
    assert not server.events("process_ended")
    assert len(server.events()) == len(server.text().splitlines())
    assert api.key not in server.text() and SECRET not in server.text()


def test_each_child_is_restarted(serve):
    server = serve()
    api = server.api()
    for part in PARTS:
        # A killed Redis may lose its last writes, and the key is one of them.
        os.kill(server.pid_of(part), signal.SIGTERM if part == "redis" else signal.SIGKILL)
    wait_for(lambda: len(server.of("redis", "process_started")) == 2, "a new Redis")
    for part in PARTS[1:]:
        wait_for(lambda part=part: len(server.of(part, "process_ready")) == 2, f"a new {part}")
    wait_for(lambda: api.call("GET", "/readyz").status == 200, "the same port to be ready")
    wait_for(lambda: api.call("GET", "/v1/me").status == 200, "the key to be known")
    assert prints(api, "again")
    assert {line["process"] for line in server.events("process_ended")} == set(PARTS)


def test_keys_and_results_survive_a_kill(serve):
    first = serve()
    api = first.api()
    result = api.run(job("print(6 * 7)"))
    cgroup = Path(first.of("worker", "process_ready")[0]["cgroup"])
    first.kill()

    second = serve()
    again = second.api()
    wait_for(lambda: all(is_gone(first.pid_of(part)) for part in PARTS), "the orphans to end")
    assert not cgroup.exists()
    assert again.key == api.key
    assert again.get(result["id"])["tests"] == result["tests"]
    assert second.stop() == 0

    shutil.rmtree(second.folder / "private")
    fresh = serve().api()
    assert fresh.key != api.key
    assert fresh.call("GET", "/v1/me").status == 200


@pytest.mark.parametrize("text, message", [("stockade data 2\n", "has format 2"),
                                           ("A4\n", "was not written by Stockade")])
def test_a_folder_of_another_format_is_left_alone(tmp_path, text, message):
    (tmp_path / "format").write_text(text)
    done = stockade("serve", "--listen", "127.0.0.1:0", "--data-dir", tmp_path)
    assert done.returncode == 2
    assert message in done.stderr
    assert (tmp_path / "format").read_text() == text and not (tmp_path / "private").exists()


@pytest.mark.parametrize("env, code, advice", [
    ({"PATH": "/nonexistent"}, 3, "no redis-server in PATH. On Debian 12, run: sudo apt install"),
    ({"STOCKADE_WORKER_RUNSC": "/nonexistent"}, 3, "sudo scripts/setup.sh run"),
    ({"STOCKADE_WORKER_IMAGES": "/nonexistent"}, 3, "sudo stockade image build"),
    ({"STOCKADE_BROKER_LISTEN": "127.0.0.1:port"}, 2, "cannot start the broker: broker.listen"),
    ({"STOCKADE_DAEMON_USER": "no-such-user"}, 2, "daemon.user: there is no user"),
])
def test_a_failed_start_says_what_to_do(tmp_path, env, code, advice):
    done = stockade("serve", "--data-dir", tmp_path, "--slots", 1,
                    env={"STOCKADE_BROKER_LISTEN": "127.0.0.1:0", **env})
    assert advice in done.stderr.splitlines()[-1]
    assert done.returncode == code


def test_without_root_it_asks_for_sudo():
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        program = shutil.copy(STOCKADE, folder)
        os.chmod(program, 0o755)
        done = subprocess.run([program, "serve", "--listen", "127.0.0.1:0", "--data-dir", folder],
                              user="nobody", capture_output=True, text=True, env=environment(),
                              check=False)
    assert done.returncode == 3
    assert "Run the same command with sudo" in done.stderr


def children(pid):
    listed = subprocess.run(["pgrep", "-P", str(pid)], capture_output=True, check=False)
    return [int(word) for word in listed.stdout.split()]


def test_a_private_stack_is_removed_however_its_command_ends(tmp_path):
    scratch, program = tmp_path / "scratch", tmp_path / "main.py"
    scratch.mkdir()
    program.write_text("print('hi')")
    words = ["run", program, "--cpu-ms", "10000", "--wall-ms", "600000"]
    done = stockade(*words, env={"TMPDIR": str(scratch)})
    assert (done.returncode, done.stdout, done.stderr) == (0, "hi\n", "")
    assert not list(scratch.iterdir())

    program.write_text("import time; time.sleep(600)")
    command = Process([STOCKADE, *words], tmp_path / "run.log", {"TMPDIR": str(scratch)})
    try:
        wait_for(lambda: list(scratch.glob("*/admin.key")), "the stack to start")
        (supervisor,) = children(command.pid)
        pids = [supervisor, *children(supervisor)]
    finally:
        command.kill()
    assert len(pids) == 1 + len(PARTS)
    wait_for(lambda: all(map(is_gone, pids)), "the stack to end")
    assert not list(scratch.iterdir())
