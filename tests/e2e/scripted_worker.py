"""A worker that runs nothing. It speaks the queue's scripts, and a test says what each pass finds.

    worker = ScriptedWorker(stack)
    job_id = api.submit(job("print(1)"))
    worker.claim().finish()

It sends a heartbeat only when told to. Its leases last ten minutes unless lease_ms says otherwise.
"""

import functools
import hashlib
import re
import secrets
import struct
import threading
from contextlib import contextmanager

import msgpack
from redis.exceptions import NoScriptError

from stack import PREFIX, ROOT, wait_for

COMPILE_INDEX = 0xFFFF
VERDICTS = ["none", "ok", "accepted", "wrong_answer", "compile_error", "runtime_error",
            "time_limit", "memory_limit", "output_limit", "nondeterministic", "skipped",
            "cancelled", "internal_error"]


@functools.cache
def script_text(name):
    seen = set()

    def expand(path):
        if path in seen:
            return ""
        seen.add(path)
        return re.sub(r"^--include (\S+)$", lambda match: expand(ROOT / match[1]),
                      path.read_text(), flags=re.MULTILINE)
    return expand(ROOT / "scheduler" / "lua" / f"{name}.lua")


def run_script(redis, name, *args):
    """As the roles do it, since their users may not use SCRIPT LOAD."""
    script = redis.register_script(script_text(name))
    try:
        return redis.evalsha(script.sha, 1, PREFIX, *args)
    except NoScriptError:
        return redis.eval(script.script, 1, PREFIX, *args)


def language_yaml(language):
    """A language with no folder in images/ is made up, and has a harness for function tests."""
    path = ROOT / "images" / language / "language.yaml"
    if path.exists():
        return path.read_bytes()
    return (f"format: 1\nid: {language}\nname: {language}\nextensions: [.txt]\nsource: main.txt\n"
            "run: {command: [/bin/true]}\nshared: {command: [/bin/true]}\n").encode()


def stream(data):
    data = data.encode() if isinstance(data, str) else data
    if not data:
        return {}
    return {"excerpt": data, "bytes": len(data), "sha256": hashlib.sha256(data).hexdigest()}


class Lease:
    """One pass. `job` is the decoded job, and `tests` holds the indexes that were handed out."""

    def __init__(self, worker, token, claim):
        self.worker, self.token = worker, token
        self.id = claim[1].decode()
        self.round, self.number, self.chunks = map(int, claim[2:5])
        self.tests = [index for (index,) in struct.iter_unpack(">H", claim[5])]
        self.compiled_before, self.starved_before = bool(int(claim[6])), bool(int(claim[7]))
        self.excerpt_bytes_used = int(claim[8])
        self.job = None
        self.digest = hashlib.sha256()
        self.batches = 0
        self.last_call = None  # The script and arguments of the latest post or end.
        self.settled = set()
        self._start_batch()

    def _start_batch(self):
        self._records, self._marks, self._excerpt_bytes, self._compiled = [], [], 0, 0

    def fetch(self):
        replies = [self.worker.run("lease_fetch", self.id, self.token, chunk)
                   for chunk in range(self.chunks)]
        assert all(reply[0] == b"ok" for reply in replies), "the lease was lost"
        self.job = msgpack.unpackb(b"".join(reply[1] for reply in replies))
        self.tests = self.tests or list(range(len(self.job["tests"])))
        return self

    def _add(self, index, record):
        body = msgpack.packb({"format": 1, **record})
        self.digest.update(body)
        self._records.append(struct.pack(">HI", index, len(body)) + body)

    def _send(self, script, *more):
        self.batches += bool(self._records)
        self.last_call = (script, self.id, self.token, self.batches, b"".join(self._records),
                          b"".join(self._marks), self.digest.hexdigest(), self._excerpt_bytes,
                          self._compiled, *more)
        self._start_batch()
        return self.worker.run(*self.last_call).decode()

    def add_test(self, index, verdict="accepted", stdout="", stderr="", behaviour=None, **fields):
        """Adds a record to the next post or end. fields are those of struct test_evidence."""
        tests = self.job["tests"]
        record = {"id": tests[index]["id"] if index < len(tests) else "unknown", "verdict": verdict,
                  "exited": True, "out": stream(stdout), "err": stream(stderr), **fields}
        self._add(index, record)
        self._excerpt_bytes += record["out"].get("bytes", 0) + record["err"].get("bytes", 0)
        digest = hashlib.sha256(behaviour.encode()).digest()[:16] if behaviour else bytes(16)
        self._marks.append(struct.pack(">HB", index, VERDICTS.index(verdict)) + digest)
        self.settled.add(index)

    def post(self, index, verdict="accepted", **fields):
        """Settles one test. Returns "ok", or "lost" if the lease is no longer open."""
        self.add_test(index, verdict, **fields)
        return self._send("lease_post")

    def post_compile(self, ok=True, output="", **fields):
        self._add(COMPILE_INDEX, {"ok": ok, "output": output.encode(), **fields})
        self._compiled = int(ok)
        return self._send("lease_post")

    def end(self, ended="completed", message="", warm=True):
        return self._send("lease_end", ended, message, int(warm))

    def finish(self, verdict=None, **fields):
        """Settles every test that is left, as passed unless verdict is given, and ends the pass."""
        for index in self.tests:
            if index not in self.settled:
                compared = self.job["tests"][index].get("expected", {}).get("present")
                self.add_test(index, verdict or ("accepted" if compared else "ok"), **fields)
        return self.end()

    def news(self):
        """Sends a heartbeat. Returns "ok", "yield", "cancelled" or "lost"."""
        return self.worker.heartbeat(self)[0]


class ScriptedWorker:
    """Registers when it is made. slots is what it tells the fleet; a test may claim more."""

    def __init__(self, stack, languages=("python",), slots=4, lease_ms=600000, image="sha256:test",
                 name=None):
        self.redis, self.slots, self.lease_ms = stack.redis_as("worker"), slots, lease_ms
        self.id = name or f"scripted-{secrets.token_hex(4)}"
        self.languages, self.image = languages, image
        self.offers = " ".join(f"gvisor/{one} gvisor/{one}@{image}" for one in languages)
        self.profile = hashlib.sha256(self.offers.encode()).hexdigest()
        self.bell = f"{PREFIX}fleet:bell:{self.profile}"
        self.register()

    def run(self, script, *args):
        return run_script(self.redis, script, *args)

    def register(self, draining=False, trouble=""):
        offers = [{"language": one, "version": "0.0-scripted", "image": self.image,
                   "yaml": language_yaml(one)} for one in self.languages]
        description = msgpack.packb({"format": 1, "tier": "gvisor", "runtime": "scripted",
                                     "slots": self.slots, "offers": offers})
        self.run("lease_register", self.id, 600000, self.slots, self.profile, self.offers,
                 "scripted", description, int(draining), trouble)

    def report(self, host="scripted", warm=0):
        self.run("lease_report", self.id, host, warm)

    def sign_off(self):
        self.run("lease_sign_off", self.id)

    def heartbeat(self, *leases):
        pairs = [word for lease in leases for word in (lease.id, lease.token)]
        reply = self.run("lease_heartbeat", self.id, self.lease_ms, 0, "", 0, *pairs)
        return [word.decode() for word in reply[1:]]

    def try_claim(self, fetch=True, token=None):
        """Returns the next pass, or None."""
        token = token or secrets.token_hex(16)
        claim = self.run("lease_claim", self.id, self.lease_ms, token)
        assert claim[0] != b"unknown", "the worker is not registered"
        if claim[0] != b"pass":
            return None
        lease = Lease(self, token, claim)
        return lease.fetch() if fetch else lease

    def claim(self, fetch=True):
        """Waits for a pass."""
        return wait_for(lambda: self.try_claim(fetch), "a pass to claim")

    @contextmanager
    def serving(self, handle=Lease.finish):
        """Calls handle(lease) for each pass from a thread, until the block is left."""
        stopping, failures = threading.Event(), []

        def serve():
            try:
                while not stopping.is_set():
                    if lease := self.try_claim():
                        handle(lease)
                    else:
                        self.redis.blpop(self.bell, 0.2)
            except Exception as failure:
                failures.append(failure)
        thread = threading.Thread(target=serve)
        thread.start()
        try:
            yield self
        finally:
            stopping.set()
            thread.join()
        if failures:
            raise failures[0]
