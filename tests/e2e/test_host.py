"""A worker's hold on its machine: starting, the warm pool, stopping, dying, and `doctor`."""

import os
import shutil
import signal
import subprocess

import pytest

from footprint import Footprint
from stack import IMAGES, io_tests, job, stockade, verdicts, wait_for

HELLO = job("print(1)")
ONE_WARM = {"worker.pool_min": 1, "worker.pool_max": 1}
NO_POOL = {"worker.pool_total": 0}


@pytest.fixture(scope="module")
def api(module_stack):
    """A broker and a scheduler, but no worker."""
    module_stack.scheduler()
    return module_stack.broker()


def script(path, body):
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)
    return path


def test_each_job_uses_up_a_frozen_sandbox_and_a_stop_leaves_nothing(api, start_worker):
    worker = start_worker(ONE_WARM)
    footprint = Footprint(worker)
    [first] = wait_for(footprint.frozen, "a warm sandbox")
    assert api.run(HELLO)["verdict"] == "ok"
    wait_for(lambda: not first.exists() and footprint.frozen(), "another in its place")
    pids = [*footprint.pids(), footprint.sweeper()]
    assert worker.stop() == 0
    assert footprint.leftovers(pids) == []
    assert not (worker.data_dir / "sandbox").exists()


def test_the_pools_total_goes_to_the_language_in_use(api, start_worker):
    footprint = Footprint(start_worker({"worker.pool_total": 1}, languages="bash,python"))
    assert api.run(HELLO)["verdict"] == "ok"
    [for_python] = wait_for(footprint.frozen, "a warm sandbox")
    assert api.run(job("echo 1", "bash"))["verdict"] == "ok"
    wait_for(lambda: not for_python.exists() and len(footprint.frozen()) == 1, "one for bash")


def test_sandboxes_die_with_a_killed_worker(start_worker):
    worker = start_worker(ONE_WARM)
    footprint = Footprint(worker)
    wait_for(footprint.frozen, "a warm sandbox")
    pids = [*footprint.pids(), footprint.sweeper()]
    worker.kill()
    wait_for(lambda: not footprint.leftovers(pids), "everything to go")


def test_the_next_worker_sweeps_when_the_sweeper_died_too(start_worker):
    worker = start_worker(ONE_WARM)
    footprint = Footprint(worker)
    wait_for(footprint.frozen, "a warm sandbox")
    pids = footprint.pids()
    os.kill(footprint.sweeper(), signal.SIGKILL)
    worker.kill()
    assert footprint.sandboxes()
    start_worker(data_dir=worker.data_dir)
    assert not any(folder.exists() for folder in footprint.folders)
    wait_for(lambda: not footprint.leftovers(pids), "its processes to end")


def refusal(worker):
    message = worker.wait_event("failed")["message"]
    assert worker.child.wait() in (2, 3) and not worker.events("ready")
    return message


def test_a_running_workers_folder_is_refused_and_a_copy_of_it_is_harmless(start_worker, tmp_path):
    worker = start_worker(ONE_WARM)
    footprint = Footprint(worker)
    warm = wait_for(footprint.frozen, "a warm sandbox")
    assert "another worker" in refusal(start_worker(data_dir=worker.data_dir, ready=False))
    start_worker(data_dir=shutil.copytree(worker.data_dir, tmp_path / "copy"))
    assert footprint.frozen() == warm


@pytest.mark.parametrize("body, words", [
    ("echo runsc version 0.0~20221219.0", "20240729 is the oldest"),
    ("echo something else", "is not gVisor's runsc"),
    ('[ "$1" = --version ] && exec echo runsc version 20250101; echo no luck >&2', "no luck"),
])
def test_a_worker_refuses_a_runsc_that_does_not_work(start_worker, tmp_path, body, words):
    worker = start_worker({"worker.runsc": script(tmp_path / "runsc", body)}, ready=False)
    assert words in refusal(worker)
    assert not (worker.data_dir / "cgroups.json").exists()


def test_a_worker_refuses_to_start_where_its_memory_limit_does_not_bite(start_worker, tmp_path):
    """This runsc runs in a group without limits, inside the worker's own."""
    runsc = script(tmp_path / "runsc", f"""
if [ "$1" != --version ]; then
    umount /sys/fs/cgroup
    free=$(grep -m1 -o '/.*/stockade-[0-9a-f]*' {tmp_path}/data/cgroups.json)/free
    mkdir "$free" && echo 0 >"$free/cgroup.procs"
    mount -t tmpfs tmpfs /sys/fs/cgroup
fi
exec {shutil.which("runsc")} "$@" """)
    worker = start_worker({"worker.runsc": runsc}, data_dir=tmp_path / "data", ready=False)
    assert "the memory limit does not bite" in refusal(worker)


@pytest.mark.parametrize("packed", [False, True])
def test_cached_files_neither_count_against_a_program_nor_give_it_room(api, start_worker, tmp_path,
                                                                       packed):
    """The big file is new and flushed, so the sandbox is the first to cache it."""
    image = tmp_path / "python"
    subprocess.run(["cp", "-aH", IMAGES / "python", image], check=True)
    (image / "rootfs" / "big").write_bytes(b"x" * (96 << 20))
    (image / "rootfs" / "big").chmod(0o644)
    (image / "rootfs.erofs").unlink()
    if packed:
        subprocess.run(["mkfs.erofs", "-E", "noinline_data", "rootfs.erofs", "rootfs"], cwd=image,
                       check=True)
    with open(image / ("rootfs.erofs" if packed else "rootfs/big"), "rb") as big:
        os.fsync(big.fileno())
        os.posix_fadvise(big.fileno(), 0, 0, os.POSIX_FADV_DONTNEED)
    worker = start_worker({**NO_POOL, "worker.images": tmp_path})
    result = api.run(job("""
block = b"x" * (int(input()) << 20)
with open("/big", "rb") as big:
    while big.read(1 << 20):
        pass
""", limits={"memory_mb": 64}, tests=io_tests(("0", ""), ("100", ""))))
    assert verdicts(result) == ["accepted", "memory_limit"], result
    worker.stop()
    shutil.rmtree(image)


def test_a_worker_refuses_missing_and_damaged_images(start_worker, tmp_path):
    def refused(languages):
        return refusal(start_worker({"worker.images": tmp_path}, languages=languages, ready=False))
    assert "stockade image build" in refused("")
    assert "stockade image build python" in refused("python")
    (tmp_path / "python" / "rootfs").mkdir(parents=True)
    shutil.copy(IMAGES / "python" / "language.yaml", tmp_path / "python")
    (tmp_path / "python" / "image.json").write_text("{")
    assert "image.json is damaged" in refused("")


def test_failing_boots_are_trouble_until_one_works(api, start_worker, tmp_path):
    broken = tmp_path / "broken"
    runsc = script(tmp_path / "runsc",
                   f'[ -e {broken} ] && exit 1\nexec {shutil.which("runsc")} "$@"')
    worker = start_worker({**NO_POOL, "worker.runsc": runsc})
    broken.touch()
    waiting = api.submit(HELLO)
    assert "did not boot" in worker.wait_event("trouble")["message"]
    broken.unlink()
    worker.wait_event("recovered")
    assert api.result(waiting)["verdict"] == "ok"


def test_a_full_disk_is_trouble_until_there_is_room(api, start_worker, tmp_path):
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=16m", "tmpfs", tmp_path], check=True)
    try:
        worker = start_worker(data_dir=tmp_path)
        room = os.statvfs(tmp_path)
        (tmp_path / "filler").write_bytes(bytes(room.f_bfree * room.f_frsize))
        waiting = api.submit(HELLO)
        assert "is full" in worker.wait_event("trouble")["message"]
        (tmp_path / "filler").unlink()
        worker.wait_event("recovered")
        api.result(waiting)
        assert api.run(HELLO)["verdict"] == "ok"
        worker.stop()
    finally:
        subprocess.run(["umount", "--lazy", tmp_path], check=True)


def test_a_guest_that_talks_nonsense_never_gets_a_job(api, start_worker, tmp_path):
    source = '#include <unistd.h>\nint main(void) { write(1, "\\377\\377\\377\\377", 4); pause(); }'
    subprocess.run(["gcc", "-static", "-x", "c", "-o", tmp_path / "liar", "-"], text=True,
                   input=source, check=True)
    worker = start_worker({**NO_POOL, "worker.guest": tmp_path / "liar"})
    job_id = api.submit(HELLO)
    assert "did not boot" in worker.wait_event("trouble")["message"]
    api.call("DELETE", f"/v1/jobs/{job_id}")
    result = api.result(job_id)
    assert result["verdict"] == "cancelled"
    assert [each["ended"] for each in result["passes"]][:2] == ["sandbox_failed"] * 2


def test_doctor_passes_a_good_host():
    done = stockade("doctor")
    assert done.returncode == 0, done.stdout
    assert "killed at its memory limit" in done.stdout and "trails upstream" in done.stdout


def test_doctor_says_how_to_mend_each_fault(stack, tmp_path):
    stack.redis.config_set("maxmemory-policy", "allkeys-lru")
    done = stockade("doctor", "--redis", stack.redis_url, "--set", f"worker.images={tmp_path}",
                    "--set", f"worker.runsc={tmp_path}/none")
    runsc, images, redis = [line for line in done.stdout.splitlines() if line.startswith("FAULT")]
    assert done.returncode == 1
    assert "setup.sh run" in runsc and "image build" in images and "noeviction" in redis
