"""Starts Stockade's roles and a Redis as real processes, and talks to them as a client does."""

import functools
import http.client
import json
import os
import re
import shutil
import signal
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import redis

ROOT = Path(__file__).resolve().parents[2]
STOCKADE = Path(os.environ.get("STOCKADE_BINARY", ROOT / "build" / "stockade"))
IMAGES = Path(os.environ.get("STOCKADE_IMAGES", "/var/cache/stockade/images"))
# Two switches for any run: another server, and each role under its own least-privilege user.
REDIS_SERVER = os.environ.get("TEST_REDIS_SERVER", "redis-server")
REDIS_USERS = bool(os.environ.get("TEST_REDIS_USERS"))
SANITIZER_REPORT = re.compile(r"ERROR: \w+Sanitizer|:\d+: runtime error: ")
ROLES = ("broker", "scheduler", "worker")
PREFIX = "{stockade}:1:"
PATIENCE = 120
# For programs whose limits are not what a test is about: a busy host must not change a verdict.
ROOMY = {"cpu_ms": 10000, "wall_ms": 30000}


def wait_for(check, what="a condition", timeout=PATIENCE):
    """Returns the first true value of check()."""
    deadline = time.monotonic() + timeout
    pause = 0.005
    while not (value := check()):
        assert time.monotonic() < deadline, f"timed out waiting for {what}"
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value


def environment(extra=None):
    """This process's environment, without the settings of whoever runs the tests."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith("STOCKADE_")}
    return {**kept, "STOCKADE_WORKER_IMAGES": str(IMAGES), **(extra or {})}


def stockade(*args, env=None, stdin=b"", cwd=None, timeout=300):
    """Runs a command to its end. Its output comes back as text."""
    data = stdin.encode() if isinstance(stdin, str) else stdin
    done = subprocess.run([STOCKADE, *map(str, args)], input=data, capture_output=True, cwd=cwd,
                          env=environment(env), timeout=timeout, check=False)
    return subprocess.CompletedProcess(done.args, done.returncode,
                                       done.stdout.decode(errors="replace"),
                                       done.stderr.decode(errors="replace"))


def as_options(settings):
    def text(value):
        if isinstance(value, list):
            return ",".join(value)
        return str(value).lower() if isinstance(value, bool) else str(value)
    return [word for name, value in settings.items() for word in ("--set", f"{name}={text(value)}")]


def sign_in(role):
    """The environment with which a role uses its own users, on Redis and on Sentinels."""
    return {"STOCKADE_REDIS_USER": f"stockade-{role}", "STOCKADE_REDIS_PASSWORD": f"{role} secret",
            "STOCKADE_REDIS_SENTINEL_USER": "stockade-sentinel",
            "STOCKADE_REDIS_SENTINEL_PASSWORD": "sentinel secret"}


@functools.cache
def acl_line(role):
    done = stockade("acl", role, env=sign_in(role))
    assert done.returncode == 0, done.stderr
    return done.stdout


def denials(server):
    """What Redis has refused to Stockade's users."""
    entries = [dict(zip(one[::2], one[1::2])) for one in server.execute_command("ACL", "LOG")]
    return [(one[b"username"], one[b"object"]) for one in entries
            if one[b"username"].startswith(b"stockade-")]


class Process:
    """A child whose output goes to a file."""

    def __init__(self, command, log, env=None):
        self.log = log
        with open(log, "wb") as file:
            self.child = subprocess.Popen([str(word) for word in command], stdout=file, stderr=file,
                                          stdin=subprocess.DEVNULL, env=environment(env))
        self.pid = self.child.pid

    def text(self):
        return self.log.read_text(errors="replace")

    def events(self, name=None):
        whole_lines = self.text().split("\n")[:-1]
        lines = [json.loads(line) for line in whole_lines if line.startswith('{"time"')]
        return [line for line in lines if name in (None, line["event"])]

    def wait_event(self, name, timeout=PATIENCE):
        def found():
            alive = self.child.poll() is None
            events = self.events(name)
            assert events or alive, f"it ended before the event {name}:\n{self.text()}"
            return events
        return wait_for(found, f"the event {name}", timeout)[0]

    def kill(self):
        self.child.kill()
        self.child.wait()

    def stop(self):
        """Asks it to end, and returns its exit code."""
        if self.child.poll() is None:
            self.child.send_signal(signal.SIGCONT)  # Later, it could hang the leak check at exit.
            self.child.terminate()
            try:
                self.child.wait(PATIENCE)
            except subprocess.TimeoutExpired:
                self.kill()
                raise
        return self.child.returncode


@dataclass
class Reply:
    status: int
    body: object
    headers: http.client.HTTPMessage


class Api:
    """One caller of one broker."""

    def __init__(self, port, key, process=None):
        self.port, self.key, self.process = port, key, process
        self.url = f"http://127.0.0.1:{port}"

    @property
    def env(self):
        """What points a client command at this broker."""
        return {"STOCKADE_URL": self.url, "STOCKADE_KEY": self.key}

    def with_key(self, key):
        return Api(self.port, key, self.process)

    def new_caller(self, name, kind="user", **fields):
        reply = self.call("POST", "/v1/keys", {"name": name, "kind": kind, **fields})
        assert reply.status == 201, reply.body
        return self.with_key(reply.body["key"])

    def call(self, method, path, body=None, headers=None):
        data = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        sent = {"Content-Type": "application/json"}
        if self.key:
            sent["Authorization"] = f"Bearer {self.key}"
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        try:
            connection.request(method, path, data, {**sent, **(headers or {})})
            answer = connection.getresponse()
            raw = answer.read()
        finally:
            connection.close()
        is_json = raw and "json" in answer.headers.get("Content-Type", "")
        return Reply(answer.status, json.loads(raw) if is_json else raw, answer.headers)

    def submit(self, job):
        reply = self.call("POST", "/v1/jobs", job)
        assert reply.status in (200, 202), reply.body
        return reply.body["id"]

    def get(self, job_id, wait=0):
        reply = self.call("GET", f"/v1/jobs/{job_id}?wait={wait}")
        assert reply.status == 200, reply.body
        return reply.body

    def result(self, job_id):
        def done():
            job = self.get(job_id, wait=30)
            return job["state"] == "done" and job
        return wait_for(done, f"job {job_id} to end", 5 * PATIENCE)

    def run(self, job):
        return self.result(self.submit(job))


def job(source, language="python", limits=None, **fields):
    return {"language": language, "source": source, "limits": {**ROOMY, **(limits or {})}, **fields}


def io_tests(*pairs):
    return [{"id": f"t{n}", "stdin": stdin, "expected": expected}
            for n, (stdin, expected) in enumerate(pairs, 1)]


def verdicts(result):
    return [test["verdict"] for test in result["tests"]]


class Stack:
    """A private Redis, and whichever roles a test starts on it."""

    def __init__(self, server=REDIS_SERVER, users=REDIS_USERS):
        self.server, self.users = server, users
        # Not under pytest's folder: a socket's path must be short, and unprivileged roles use it.
        self.folder = Path(tempfile.mkdtemp(prefix="stockade-test-"))
        self.folder.chmod(0o755)
        self.socket = self.folder / "redis.sock"
        self.redis_url = f"unix://{self.socket}"
        self.redis = redis.Redis(unix_socket_path=str(self.socket))
        self.settings = {}  # Given to every role that starts from now on.
        self.binary = STOCKADE  # Likewise.
        self.processes = []
        self.workers = []
        self._admin_key = None
        self.redis_process = self.start_redis()

    def spawn(self, name, command, env=None):
        process = Process(command, self.folder / f"{name}-{len(self.processes)}.log", env)
        self.processes.append(process)
        return process

    def start_redis(self, *options):
        if self.users:
            (self.folder / "users.acl").write_text("".join(map(acl_line, ROLES)))
            options = ("--aclfile", self.folder / "users.acl", *options)
        self.redis_process = self.spawn("redis", [
            self.server, "--port", 0, "--unixsocket", self.socket, "--unixsocketperm", 777,
            "--dir", self.folder, "--save", "", "--appendonly", "yes", *options])

        def answers():
            try:
                return self.redis.ping()
            except redis.ConnectionError:
                return False
        wait_for(answers, "Redis")
        return self.redis_process

    def redis_as(self, role):
        """A connection with no more rights than that role has."""
        if not self.users:
            return self.redis
        return redis.Redis(unix_socket_path=str(self.socket), username=f"stockade-{role}",
                           password=sign_in(role)["STOCKADE_REDIS_PASSWORD"])

    def change_user(self, role, rule):
        user = f"stockade-{role}" if self.users else "default"
        self.redis.execute_command("ACL", "SETUSER", user, rule)

    def denials(self):
        return denials(self.redis)

    def role(self, name, settings, *options, ready=True, env=None):
        env = {**(sign_in(name) if self.users else {}), **(env or {})}
        process = self.spawn(name, [self.binary, name, "--redis", self.redis_url, *options,
                                    *as_options({**self.settings, **(settings or {})})], env)
        if ready:
            process.wait_event("ready")
        return process

    def key(self, name, kind):
        done = stockade("key", "add", name, "--kind", kind, "--redis", self.redis_url)
        assert done.returncode == 0, done.stderr
        return done.stdout.strip()

    @property
    def admin_key(self):
        self._admin_key = self._admin_key or self.key("admin", "admin")
        return self._admin_key

    def broker(self, settings=None):
        """Returns an admin's view of a new broker."""
        key = self.admin_key
        process = self.role("broker", settings, "--listen", "127.0.0.1:0")
        return Api(process.wait_event("listening")["port"], key, process)

    def scheduler(self, settings=None):
        return self.role("scheduler", settings)

    def worker(self, settings=None, slots=2, languages="python", data_dir=None, ready=True):
        """languages is a list with commas; empty means all."""
        data_dir = data_dir or self.folder / f"worker-{len(self.processes)}"
        process = self.role("worker", {"worker.languages": languages, **(settings or {})},
                            "--data-dir", data_dir, "--slots", slots, ready=False)
        process.data_dir = data_dir
        self.workers.append(process)
        if ready:
            process.wait_event("ready")
        return process

    def whole(self, settings=None, **worker):
        """Starts one of each role, and returns an admin's view of the broker."""
        self.settings.update(settings or {})
        self.scheduler()
        self.worker(**worker)
        return self.broker()

    def sweep_after_killed_workers(self):
        """A worker that was killed leaves its cgroups to the next one in its data folder."""
        last = {worker.data_dir: worker for worker in self.workers}
        for data_dir, worker in last.items():
            if worker.child.returncode == -signal.SIGKILL:
                if self.redis_process.child.poll() is not None:
                    self.start_redis()
                self.worker(data_dir=data_dir, slots=1).stop()

    def close(self):
        """Stops everything, prints the ends of the logs, and fails if a role crashed."""
        try:
            for process in reversed(self.workers):
                process.stop()
            self.sweep_after_killed_workers()
        finally:
            codes = [process.stop() for process in reversed(self.processes)]
            logs = {process.log.name: process.text() for process in self.processes
                    if not process.log.name.startswith("redis")}
            for name, text in logs.items():
                print(f"--- {name}\n{text[-3000:]}")
            self.redis.close()
            shutil.rmtree(self.folder)
        crashes = {-signal.SIGSEGV, -signal.SIGABRT, -signal.SIGSYS, -signal.SIGBUS}
        assert not crashes.intersection(codes), f"a role crashed: {codes}"
        reported = [name for name, text in logs.items() if SANITIZER_REPORT.search(text)]
        assert not reported, f"a role crashed: a sanitizer reported in {reported}"
