"""The steps in docs/operations.md."""

import re
import shutil
import subprocess

from queue_rig import Rig, job_of
from stack import ROOT, Stack, wait_for


def test_every_alert_has_its_advice():
    alerts = re.findall(r"alert: (\w+)", (ROOT / "deploy/prometheus/alerts.yml").read_text())
    advised = re.findall(r"^\| `(Stockade\w+)`", (ROOT / "docs/operations.md").read_text(), re.M)
    assert len(alerts) > 10 and sorted(advised) == sorted(alerts)


def test_a_backup_restores_keys_and_waiting_jobs(stack):
    api = Rig(stack).api
    job_id = api.submit(job_of(2))
    restored = Stack()
    try:
        restored.redis_process.stop()
        shutil.rmtree(restored.folder / "appendonlydir")
        subprocess.run(["redis-cli", "-s", stack.socket, "--rdb", restored.folder / "dump.rdb"],
                       check=True)
        restored.start_redis("--appendonly", "no")
        restored.redis.config_set("appendonly", "yes")
        wait_for(lambda: not restored.redis.info()["aof_rewrite_in_progress"], "the new file")
        restored.scheduler()
        restored.worker()
        assert restored.broker().with_key(api.key).result(job_id)["verdict"] == "accepted"
    finally:
        restored.close()
