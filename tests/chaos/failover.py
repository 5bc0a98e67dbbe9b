"""Runs jobs with known verdicts through a failover, a partition and a restart of every role."""

import argparse
import random
import signal
import sys
import time
from collections import Counter
from pathlib import Path

import programs
from fleet import BROKER_PORT, Fleet
from history import check, check_result
from hosts import REDIS_ADDRESS, Hub
from load import Load
from redis_servers import PASSWORD, PRIMARY_NAME, Server, make_certificate, start_sentinel
from stack import PREFIX, ROLES, STOCKADE, as_options, sign_in, stockade, wait_for

SENTINEL_PORTS = (26379, 26380, 26381)
SENTINEL_LINES = [f"sentinel auth-pass {PRIMARY_NAME} {PASSWORD}",
                  f"sentinel down-after-milliseconds {PRIMARY_NAME} 3000",
                  f"sentinel failover-timeout {PRIMARY_NAME} 10000"]
SETTINGS = {"worker.languages": "bash", "worker.slots": 1, "queue.lease_ms": 8000,
            "redis.timeout_ms": 4000, "redis.wait_timeout_ms": 500}
FRONT_HOSTS, HOSTS = 2, 3
JOBS_BETWEEN_FAULTS = 4


class SentinelFleet(Fleet):
    """Three hosts with a worker, of which two also have a broker and a scheduler."""

    def __init__(self, replicas, logs):
        super().__init__(Hub(), HOSTS, {**SETTINGS, "redis.wait_replicas": replicas}, logs)
        addresses = ",".join(f"{REDIS_ADDRESS}:{port}" for port in SENTINEL_PORTS)
        self.redis_url = f"rediss+sentinel://{addresses}/{PRIMARY_NAME}"
        self.settings.update(dict.fromkeys(["redis.ca_file", "redis.cert_file"], self.certificate))

    def start_redis(self):
        self.redis_disk = self.hub.disk(self.folder / "redis", 192)
        self.certificate = make_certificate(self.folder / "tls.pem", f"IP:{REDIS_ADDRESS}")
        self.servers = [Server(self, REDIS_ADDRESS, port, [f"dir {self.redis_disk.folder}",
                                                           f"dbfilename {port}.rdb"],
                               self.certificate) for port in (6379, 6380)]
        self.servers[1].follow(self.servers[0])
        self.redis = self.servers[0].redis
        self.sentinels = [start_sentinel(self, REDIS_ADDRESS, self.servers[0], SENTINEL_LINES, port,
                                         certificate=self.certificate) for port in SENTINEL_PORTS]

    def key(self, name, kind):
        return wait_for(lambda: stockade(
            "key", "add", name, "--kind", kind, "--redis", self.redis_url,
            *as_options(self.settings), env=sign_in("broker")).stdout.strip(), "a key")

    def start(self, node, *roles):
        settings = {**self.settings, "broker.listen": f"{node.host.address}:{BROKER_PORT}",
                    "worker.data_dir": node.disk.folder / "worker"}
        for role in roles if node in self.nodes[:FRONT_HOSTS] else ["worker"]:
            node.roles[role] = self.spawn(f"{node.name}-{role}", [
                *node.host.enter, STOCKADE, role, "--redis", self.redis_url,
                *as_options(settings)], sign_in(role))
            node.roles[role].wait_event("ready")

    def wait_for_sentinels(self):
        """Until each knows the others and the replica, they could not hold an election."""
        def ready(sentinel):
            known = sentinel.redis.sentinel_master(PRIMARY_NAME)
            return known["num-other-sentinels"] == 2 and known["num-slaves"] == 1
        wait_for(lambda: all(map(ready, self.sentinels)), "the Sentinels to meet")


class FrontLoad(Load):
    def send(self, node, *request):
        return super().send(random.choice(self.fleet.nodes[:FRONT_HOSTS]), *request)


def admitted(server):
    return int(server.redis.hget(PREFIX + "queue:totals", "admitted"))


def get_ahead(primary, replica):
    """Breaks replication. Returns whether the primary then got a job, which it does not if both
    brokers happened to be doubting the replica already."""
    replica.redis.config_set("masterauth", PASSWORD)
    replica.wait_until_following(primary)
    before = admitted(primary)
    wait_for(lambda: admitted(primary) > before, "a job to be accepted")
    replica.redis.config_set("masterauth", "wrong")
    replica.redis.client_kill_filter(_type="master")
    deadline = time.monotonic() + 15
    wait_for(lambda: admitted(primary) > admitted(replica) or time.monotonic() > deadline)
    return admitted(primary) > admitted(replica)


def kill_primary(fleet):
    """Replication is broken first, so the primary dies with a job that the replica never had.
    Returns the jobs that the replica has as unfinished."""
    old, new = fleet.servers
    fleet.wait_for_sentinels()
    wait_for(lambda: get_ahead(old, new), "a job that only the primary has")
    fleet.redis = new.redis
    unfinished = {job_id for job_id, record in fleet.stored_jobs().items()
                  if record["phase"] != "done"}
    assert not old.denials(), old.denials()
    old.process.kill()
    wait_for(lambda: new.redis.role()[0] == b"master", "the Sentinels to promote the replica")
    new.redis.config_set("masterauth", PASSWORD)
    old.start("--replicaof", new.address, new.port)
    old.wait_until_following(new)
    return unfinished


def cut_off_worker(fleet):
    """It may end its pass just before the cut, and then it is cut again."""
    node = fleet.nodes[-1]

    def cut_with_a_lease():
        node.host.set_cable_to_redis("up")
        wait_for(lambda: fleet.leases(node), "the worker to hold a lease")
        node.host.set_cable_to_redis("down")
        return fleet.leases(node)
    wait_for(cut_with_a_lease, "a cut during a pass")
    wait_for(lambda: not fleet.leases(node), "its leases to be reaped")
    node.host.set_cable_to_redis("up")
    wait_for(lambda: fleet.leases(node), "the worker to claim again")


def restarts(fleet):
    """Yields each one's name once it is back."""
    for role in ROLES:
        for node in fleet.nodes:
            if role in node.roles:
                assert node.roles[role].stop() == 0, f"the {role} of {node.name} failed"
                fleet.start(node, role)
                yield f"the {role} of {node.name}"
    for number, sentinel in enumerate(fleet.sentinels, 1):
        sentinel.process.stop()
        sentinel.start()
        yield f"Sentinel {number}"


def check_after_failover(history, unfinished):
    """A job that ended only on the old primary ends again. Both of its results must be right."""
    broken = []
    for request in history.requests:
        if unfinished.intersection(request.ids) and request.results and all(request.results):
            broken += check_result(request, request.results.pop(0))
    history.finishes = list((Counter(history.finishes) - Counter(unfinished)).elements())
    return [*broken, *check(history)]


def run(options):
    began = time.monotonic()
    with SentinelFleet(options.wait_replicas, options.logs) as fleet:
        load = FrontLoad(fleet, options.seed, programs.BASH)

        def go_on_after(what):
            print(f"{time.monotonic() - began:6.1f} s {load.finished():5} jobs  {what}")
            due = load.finished() + JOBS_BETWEEN_FAULTS
            wait_for(lambda: load.finished() >= due, f"jobs to end after: {what}")
        with load.running(0):
            go_on_after("started")
            unfinished = kill_primary(fleet)
            go_on_after("killed the primary, which is now the replica")
            cut_off_worker(fleet)
            go_on_after("cut off a worker")
            for name in restarts(fleet):
                go_on_after(f"restarted {name}")
        wait_for(lambda: not fleet.numbers("queue:totals")["jobs"], "the queue to empty")
        history = load.complete_history()
        broken = [*load.failures, *check_after_failover(history, unfinished), *fleet.dead_roles(),
                  *(f"denied: {one}" for server in fleet.servers for one in server.denials())]
    print("retries:", dict(load.retries))
    print(*broken, f"{len(history.requests)} jobs, {len(broken)} broken promises, in "
          f"{time.monotonic() - began:.0f} s", sep="\n")
    return bool(broken)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seed", type=int, default=random.randrange(10**6))
    parser.add_argument("--wait-replicas", type=int, choices=[0, 1], default=1,
                        help="with 0, the run should lose a job and fail")
    parser.add_argument("--logs", type=Path, default=Path("build/failover-logs"))
    options = parser.parse_args()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    sys.stdout.reconfigure(line_buffering=True)
    print(f"seed {options.seed}")
    return run(options)


if __name__ == "__main__":
    sys.exit(main())
