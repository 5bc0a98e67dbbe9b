"""The EC2 module's boot script, with its paths moved into a folder. Stockade and Redis are real.
Scripts stand for aws, apt and systemd, so nothing leaves this machine."""

import hashlib
import json
import os
import re
import subprocess

import pytest

from stack import ROOT, STOCKADE, Stack, environment, sign_in, stockade

AWS = r"""
case $2 in
get-object) cp "$HOST/bucket/$6" "$7" ;;
get-secret-value) cat "$HOST/secrets/$4" ;;
describe-secret)
    [ ! -e "$HOST/cannot-describe" ] || exit 254
    [ -e "$HOST/secrets/$4" ] && echo '{"VersionIdsToStages": {"v": []}}' || echo '{}' ;;
put-secret-value)
    [ ! -e "$HOST/loses-race" ] || echo other >"$HOST/secrets/$4"
    [ ! -e "$HOST/cannot-put" ] && [ ! -e "$HOST/secrets/$4" ] && cat >"$HOST/secrets/$4" ;;
*) exit 252 ;;
esac
"""
STAND_INS = {
    "aws": AWS,
    "apt-get": ":",
    "systemctl": 'echo "$@" >>"$HOST/systemctl.log"',
    "journalctl": 'cat "$HOST/journal"',
}
PASSWORD = "0123456789abcdef"


class Host:
    def __init__(self, folder, redis_url):
        self.folder = folder
        for name in ("bin", "bucket", "secrets", "etc/stockade", "etc/systemd/system", "var/tmp"):
            (folder / name).mkdir(parents=True)
        for name, text in STAND_INS.items():
            (folder / "bin" / name).write_text(f"#!/bin/sh\n{text}\n")
            (folder / "bin" / name).chmod(0o755)
        (folder / "bin" / "stockade").symlink_to(STOCKADE)
        (folder / "bucket" / "stockade.deb").write_text("a package")
        (folder / "secrets" / "password").write_text(PASSWORD)
        (folder / "journal").write_text('{"level":"info","event":"ready"}\n')
        (folder / "etc/stockade/stockade.yaml").write_text(
            json.dumps({"redis.url": redis_url}))

    def sha256(self, key):
        return hashlib.sha256((self.folder / "bucket" / key).read_bytes()).hexdigest()

    def boot(self, *roles, **changes):
        plan = {"region": "r", "fleet": "f", "namespace": "N", "bucket": "b", "images": {},
                "package": {"key": "stockade.deb", "sha256": self.sha256("stockade.deb")},
                "stop_s": 150, "admin_key": "admin",
                "roles": {role: {"user": sign_in(role)["STOCKADE_REDIS_USER"],
                                 "secrets": {"STOCKADE_REDIS_PASSWORD": "password"}}
                          for role in roles}, **changes}
        (self.folder / "etc/stockade/plan.json").write_text(json.dumps(plan))
        script = re.sub(r"/(etc|var/tmp)/", lambda path: f"{self.folder}{path[0]}",
                        (ROOT / "deploy/ec2/files/boot.sh").read_text())
        env = environment({"PATH": f"{self.folder}/bin:{os.environ['PATH']}",
                           "HOST": str(self.folder),
                           "STOCKADE_WORKER_IMAGES": str(self.folder / "images")})
        return subprocess.run(["bash", "-c", script], env=env, capture_output=True, text=True,
                              stdin=subprocess.DEVNULL, check=False)

    def started(self):
        log = self.folder / "systemctl.log"
        return re.findall(r"enable --now stockade-(\w+)", log.read_text()) if log.exists() else []


@pytest.fixture
def stack():
    private = Stack(users=True)
    private.change_user("broker", f">{PASSWORD}")
    yield private
    private.close()


@pytest.fixture
def host(stack, tmp_path):
    return Host(tmp_path, stack.redis_url)


def keys_in(stack):
    return json.loads(stockade("key", "list", "--json", "--redis", stack.redis_url).stdout)


def test_the_first_broker_stores_a_key_that_works(stack, host):
    for _ in range(2):
        done = host.boot("scheduler", "broker")
        assert done.returncode == 0, done.stderr
    assert host.started() == ["backlog", "broker", "scheduler"] * 2
    assert (host.folder / "etc/stockade/broker.env").stat().st_mode & 0o777 == 0o600
    assert len(keys_in(stack)) == 1
    key = (host.folder / "secrets" / "admin").read_text()
    assert stack.broker().with_key(key).call("GET", "/v1/keys").status == 200


@pytest.mark.parametrize("mishap, boots, revoked", [
    ("loses-race", True, 1), ("cannot-put", False, 1), ("cannot-describe", False, 0)])
def test_a_broker_boots_only_if_some_key_is_stored(stack, host, mishap, boots, revoked):
    (host.folder / mishap).touch()
    assert (host.boot("broker").returncode == 0) == boots
    keys = keys_in(stack)
    assert [bool(key.get("revoked_ms")) for key in keys] == [True] * revoked


def test_a_worker_imports_its_images(host):
    key = "bash $(id).tar.gz"
    assert stockade("image", "export", "bash", host.folder / "bucket" / key).returncode == 0
    assert host.boot("worker", images={key: "0" * 64}).returncode != 0
    assert host.started() == []
    done = host.boot("worker", images={key: host.sha256(key)})
    assert done.returncode == 0, done.stderr
    assert host.started() == ["worker"]
    assert (host.folder / "images/bash/image.json").is_file()
    unit = host.folder / "etc/systemd/system/stockade-worker.service.d/fleet.conf"
    assert "TimeoutStopSec=150\n" in unit.read_text()


def test_a_role_that_refuses_a_setting_fails_the_boot(host):
    (host.folder / "journal").write_text("stockade: there is no setting worker.slot\n")
    done = host.boot("worker")
    assert done.returncode == 1 and "no setting worker.slot" in done.stderr
