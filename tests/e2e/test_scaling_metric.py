"""The EC2 module's publisher, on a real broker. A script that notes its words stands for `aws`."""

import os
import re
import subprocess

from queue_rig import Rig, job_of
from stack import ROOT, stockade

MODULE = ROOT / "deploy" / "ec2"


def test_it_publishes_jobs_per_slot_and_nothing_without_redis(stack, tmp_path):
    (tmp_path / "aws").write_text('#!/bin/sh\necho "$@"\n')
    (tmp_path / "aws").chmod(0o755)
    rig = Rig(stack, {"broker.metrics_listen": "127.0.0.1:0", "queue.lease_ms": 600_000})
    port = rig.api.process.wait_event("metrics_listening")["port"]

    def publish():
        return subprocess.run(
            [MODULE / "files" / "publish-backlog.sh", f"http://127.0.0.1:{port}/metrics", "N", "f"],
            env={"PATH": f"{tmp_path}:{os.environ['PATH']}"}, capture_output=True, text=True,
            check=False)

    for _ in range(10):
        rig.api.submit(job_of(1))
    rig.worker.claim()
    assert publish().stdout == ("cloudwatch put-metric-data --namespace N --metric-name "
                                "BacklogPerSlot --dimensions Fleet=f --value 2.5\n")
    stack.redis_process.stop()
    refused = publish()
    assert (refused.returncode, refused.stdout) == (1, "")


def test_every_setting_that_the_module_writes_exists():
    names = re.findall(r'^ +"([a-z]+\.[a-z_]+)" += ', (MODULE / "hosts.tf").read_text(), re.M)
    assert len(names) > 5
    assert [name for name in names if stockade("config", name).returncode] == []
    assert stockade("config", "--set", "scheduler.aof_rewrite_s=0").returncode == 0
