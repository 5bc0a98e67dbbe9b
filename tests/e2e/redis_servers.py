"""Redis servers and Sentinels on TCP, with the ACL users. Ports are fixed, so start them only in a
network of the test's own."""

import contextlib
import ctypes
import os
import signal
import subprocess

import redis

from stack import ROLES, acl_line, denials, wait_for

CLONE_NEWNET = 0x40000000
PRIMARY_NAME = "exams"
PASSWORD = "operator"  # Of the default user, which only the tests and the servers themselves use.


@contextlib.contextmanager
def own_network():
    """Moves this thread, and the children that it starts, into a network with only a loopback."""
    libc = ctypes.CDLL(None, use_errno=True)
    before = os.open("/proc/thread-self/ns/net", os.O_RDONLY)
    assert libc.unshare(CLONE_NEWNET) == 0, os.strerror(ctypes.get_errno())
    try:
        subprocess.run(["ip", "link", "set", "dev", "lo", "up"], check=True)
        yield
    finally:
        assert libc.setns(before, CLONE_NEWNET) == 0
        os.close(before)


def make_certificate(path, *names):
    """One PEM file with a key and a certificate. A name is IP:ADDRESS or DNS:NAME."""
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt",
                    "ec_paramgen_curve:P-256", "-nodes", "-days", "2", "-subj", "/CN=test",
                    "-addext", f"subjectAltName={','.join(names)}", "-keyout", path, "-out", path],
                   check=True, capture_output=True)
    return path


class Server:
    """The test reaches it through a socket, whatever becomes of its network."""

    def __init__(self, stack, address, port=6379, lines=(), certificate=None, sentinel=False):
        self.stack, self.address, self.port = stack, address, port
        self.folder = stack.folder / f"{address}-{port}"
        self.folder.mkdir()
        self.command = [stack.server, self.folder / "conf", *["--sentinel"] * sentinel]
        listening = [f"port {port}"] if not certificate else [
            "port 0", f"tls-port {port}", "tls-replication yes",
            *(f"tls-{part}-file {certificate}" for part in ("cert", "key", "ca-cert"))]
        own = [acl_line("sentinel")] if sentinel else [
            *map(acl_line, ROLES), f"masterauth {PASSWORD}", 'save ""',
            "shutdown-timeout 0", "repl-diskless-sync-delay 0", f"replica-announce-ip {address}"]
        (self.folder / "conf").write_text("\n".join([
            f"bind {address}", f"dir {self.folder}", f"unixsocket {self.folder}/sock",
            f"requirepass {PASSWORD}", *listening, *own, *lines, ""]))
        # A Sentinel closes a server's connections when it changes its role.
        self.redis = redis.Redis(unix_socket_path=str(self.folder / "sock"), password=PASSWORD,
                                 retry_on_error=[redis.ConnectionError])
        self.start()

    def start(self, *options):
        self.process = self.stack.spawn("redis", [*self.command, *options])

        def answers():
            assert self.process.child.poll() is None, self.process.text()
            with contextlib.suppress(redis.ConnectionError):
                return self.redis.ping()
        wait_for(answers, "Redis")

    def follow(self, primary):
        self.redis.replicaof(primary.address, primary.port)
        self.wait_until_following(primary)

    def wait_until_following(self, primary):
        def confirms():
            with contextlib.suppress(redis.ConnectionError):
                commands = primary.redis.pipeline(transaction=False)
                return commands.publish("test", "").wait(1, 100).execute()[1]
        wait_for(confirms, "the replica to catch up")

    def promote(self):
        self.redis.replicaof("NO", "ONE")

    def pause(self):
        self.process.child.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self.process.pid, os.WSTOPPED)

    def clients(self):
        """The connections of Stockade's users."""
        return [one for one in self.redis.client_list() if one["user"].startswith("stockade-")]

    def denials(self):
        return denials(self.redis)


def start_sentinel(stack, address, primary, lines=(), port=26379, **options):
    watch = f"sentinel monitor {PRIMARY_NAME} {primary.address} {primary.port} 2"
    return Server(stack, address, port, [watch, *lines], sentinel=True, **options)
