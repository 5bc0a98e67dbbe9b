"""What starting a process costs in a running gVisor with nothing of Stockade's, and on Linux."""

import shutil
import statistics
import tempfile
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from baselines import bubblewrap, output_of, runsc
from figures import Figure, ratios
from programs import submission
from rig import CORES, ROOT

# The child ends as a program would, with exit handlers and a last collection.
FORKS = """import os, sys, time
started = time.perf_counter()
for _ in range(40):
    if os.fork() == 0:
        sys.exit()
    os.wait()
print((time.perf_counter() - started) * 1000 / 40)
"""
SNAPSHOT = "--snapshot-blob=/opt/stockade/node.snapshot"
# Each prints the milliseconds for one start.
WORK = {
    "an empty program": ("c", "./repeat 100 true".split()),
    "compiling C": ("c", "./repeat 6 gcc -O2 -fno-use-linker-plugin -fuse-ld=gold -o /tmp/program "
                         "main.c".split()),
    "Python": ("python", "./repeat 30 python3 -s /dev/null".split()),
    "Python, forked": ("python", ["python3", "-s", "-c", FORKS]),
    "Node": ("javascript", "./repeat 6 node --v8-pool-size=1 empty.js".split()),
    "Node, from its snapshot": ("javascript",
                                f"./repeat 8 node --v8-pool-size=1 {SNAPSHOT} empty.js".split()),
}


def furnish(folder: Path) -> Path:
    (folder / "job").mkdir(parents=True)
    shutil.copy(ROOT / "build" / "repeat", folder / "job")
    (folder / "job" / "main.c").write_text(submission("c", 0, 1)["source"])
    (folder / "job" / "empty.js").touch()
    return folder


def side_by_side(commands: list[list[str]]) -> float:
    with ThreadPoolExecutor(len(commands)) as pool:
        return statistics.mean(map(float, pool.map(output_of, commands)))


def measure(quick: bool) -> Iterator[Figure]:
    with tempfile.TemporaryDirectory() as scratch:
        folders = [furnish(Path(scratch) / str(core)) for core in range(CORES)]
        for name, (language, words) in WORK.items():
            inside, outside = [], []
            for _ in range(1 if quick else 5):
                inside.append(side_by_side(
                    [runsc(language, folder, words, packed=True) for folder in folders]))
                outside.append(side_by_side(
                    [[*bubblewrap(language, folder / "job"), *words] for folder in folders]))
            yield Figure(f"{name}: gVisor", inside, "ms")
            yield Figure(f"{name}: Linux", outside, "ms")
            yield Figure(f"{name}: gVisor / Linux", ratios(inside, outside), "x")
