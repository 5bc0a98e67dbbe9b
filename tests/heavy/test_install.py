"""Each way to install Stockade grades a submission, with the checkout out of reach."""

import json
import os
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest

from stack import IMAGES, ROOT, STOCKADE, environment, stockade


def run(*command, timeout=1800, **options):
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                          stdin=subprocess.DEVNULL, timeout=timeout, check=False, **options)
    assert done.returncode == 0, done.stdout[-5000:] + done.stderr[-5000:]
    return done.stdout


@pytest.fixture
def work(tmp_path):
    folder = tmp_path / "work"
    (folder / "problem").mkdir(parents=True)
    (folder / "problem" / "1.in").write_text("20 22\n")
    (folder / "problem" / "1.ans").write_text("42\n")
    (folder / "right.sh").write_text("read -r a b; echo $((a + b))\n")
    (folder / "hungry.sh").write_text("a=x; while :; do a=$a$a; done\n")
    return folder


def verdict(printed):
    [result] = json.loads(printed[printed.index("["):])
    return result["verdict"]


def test_make_install_from_a_clone(tmp_path, work):
    clone, prefix = tmp_path / "clone", tmp_path / "prefix"
    run("git", "clone", f"file://{ROOT}", clone)
    run("make", "-C", clone, f"-j{os.cpu_count()}", "install", "OPT=-O0", f"PREFIX={prefix}",
        f"CONFDIR={prefix}/etc", env={**os.environ, "MAKEFLAGS": ""})
    shutil.rmtree(clone)
    env = {name: value for name, value in environment().items() if "STOCKADE" not in name}
    env["PATH"] = f"{prefix}/bin:{env['PATH']}"
    # Empty folders hide the checkout and the images that this machine has.
    printed = run("unshare", "--mount", "sh", "-ec", """
        mount -t tmpfs tmpfs "$0"
        mount -t tmpfs tmpfs /var/cache/stockade
        stockade image build bash >&2
        stockade grade problem right.sh --json""", ROOT, cwd=work, env=env)
    assert verdict(printed) == "accepted"


def test_the_oci_image_under_runc(tmp_path, work):
    layout, bundle = tmp_path / "layout", tmp_path / "bundle"
    layout.mkdir()
    run("tar", "-xf", STOCKADE.with_name("stockade-oci.tar"), "-C", layout)
    run("umoci", "unpack", "--image", f"{layout}:latest", bundle)
    spec = json.loads((bundle / "config.json").read_text())
    assert spec["process"]["args"][:2] == ["/usr/bin/stockade", "serve"]

    # What Docker calls a privileged container. A relative cgroup is below this test's own.
    name = f"stockade-test-{uuid.uuid4().hex}"
    held = run("setpriv", "--dump").partition("bounding set: ")[2].split()[0].split(",")
    capabilities = [f"CAP_{each.upper()}" for each in held]
    spec["process"].update(
        args=["/usr/bin/stockade", "grade", "problem", "right.sh", "--json"], cwd="/mnt",
        terminal=False, rlimits=[],
        capabilities=dict.fromkeys(["bounding", "effective", "permitted"], capabilities))
    spec["linux"].update(cgroupsPath=name, maskedPaths=[], readonlyPaths=[], resources={})
    for mount in spec["mounts"]:
        mount["options"] = [word for word in mount.get("options", []) if word != "ro"]
    spec["mounts"] += [
        {"destination": inside, "source": str(source), "type": "bind", "options": ["rbind", "ro"]}
        for inside, source in [("/mnt", work), ("/var/cache/stockade/images", IMAGES)]]
    (bundle / "config.json").write_text(json.dumps(spec))
    printed = run("runc", "--root", tmp_path / "state", "run", "--bundle", bundle, name)
    assert verdict(printed) == "accepted"


def test_the_package_and_its_units_under_systemd(tmp_path, work):
    machine = Path(os.environ["MACHINE"])
    assert stockade("image", "export", "bash", work / "bash.tar.gz").returncode == 0
    shutil.copy(STOCKADE.with_name("stockade.deb"), work)
    shutil.copy(ROOT / "tests" / "vm" / "package_check.sh", work / "check.sh")
    run("mke2fs", "-q", "-t", "ext4", "-d", work, tmp_path / "disk", "200M")
    run("qemu-system-x86_64", "-accel", "tcg", "-cpu", "max", "-smp", 2, "-m", 2048, "-nodefaults",
        "-nic", "none", "-display", "none", "-no-reboot", "-snapshot",
        "-serial", f"file:{tmp_path}/console",
        "-kernel", machine / "kernel", "-initrd", machine / "initrd", "-append",
        "root=/dev/vda rw console=ttyS0 quiet panic=-1 mitigations=off",
        "-drive", f"file={machine}/disk,if=virtio,format=raw",
        "-drive", f"file={tmp_path}/disk,if=virtio,format=raw")
    printed = (tmp_path / "console").read_text(errors="replace")
    print(printed)
    assert "every check passed under systemd" in printed
