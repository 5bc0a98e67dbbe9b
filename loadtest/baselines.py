"""The other side of each comparison: a fresh sandbox for every run, on Stockade's own images.

They run only the benchmarks' own programs, and have no limits, queue or HTTP to pay for.
"""

import json
import subprocess
import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from rig import CORES, IMAGES, Json, require, seconds_for

PATH = "/usr/local/bin:/usr/bin:/bin"
NOT_PRECOMPILED = "#ifdef STOCKADE_PRECOMPILED\n#error the precompiled header was used\n#endif\n"
# Go may use the image's filled cache, whose keys depend on these settings.
GO_BUILD = ("echo $EPOCHSECONDS >/tmp/go-trim.txt && HOME=/tmp CGO_ENABLED=0 GODEBUG=goindex=0 "
            "GOCACHE=/opt/stockade/cache XDG_CONFIG_HOME=/opt/stockade/config "
            "go build -gcflags=all=-dwarf=false")


def in_turn(build: str, start: str = "/tmp/program") -> list[str]:
    return ["/usr/bin/bash", "-c", f"{build} && exec {start}"]


# The source's name, and what compiles and runs it.
PLAIN = {
    "c": ("main.c", in_turn("gcc -O2 -o /tmp/program main.c")),
    "cpp": ("main.cpp", in_turn("g++ -O2 -o /tmp/program main.cpp")),
    "rust": ("main.rs", in_turn("rustc -O -o /tmp/program main.rs")),
    "go": ("main.go", in_turn(f"{GO_BUILD} -o /tmp/program main.go")),
    "java": ("Main.java", in_turn("javac -d /tmp Main.java", "java -cp /tmp Main")),
    "python": ("main.py", ["/usr/bin/python3", "main.py"]),
    "javascript": ("main.js", ["/usr/bin/node", "main.js"]),
}


def output_of(command: Sequence[str], stdin: str = "") -> str:
    done = subprocess.run(command, input=stdin, capture_output=True, text=True, timeout=300,
                          check=False)
    require(done.returncode == 0,
            f"the baseline exited with {done.returncode}: {done.stderr[-1000:]}")
    return done.stdout


def require_output(command: Sequence[str], stdin: str, expected: str) -> None:
    printed = output_of(command, stdin)
    require(printed == expected, f"the baseline printed {printed!r}, not {expected!r}")


def bubblewrap(language: str, folder: Path) -> list[str]:
    """The start of a command that runs in /job, which is folder. Precompiled headers are hidden."""
    root = IMAGES / language / "rootfs"
    hidden = [word for header in root.glob("usr/include/*/c++/*/bits/stdc++.h.gch")
              for word in ("--tmpfs", f"/{header.relative_to(root)}")]
    return ["bwrap", "--unshare-all", "--die-with-parent", "--clearenv", "--setenv", "PATH", PATH,
            "--ro-bind", str(root), "/", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp",
            *hidden, "--bind", str(folder), "/job", "--chdir", "/job"]


def write_source(body: Json, folder: Path) -> list[str]:
    """Makes folder, and returns the words that compile and run the job's source there."""
    name, words = PLAIN[body["language"]]
    folder.mkdir(parents=True)
    (folder / name).write_text(body["source"] + NOT_PRECOMPILED * (body["language"] == "cpp"))
    return words


@dataclass
class Run:
    """A command that is ready to run a job's first test."""

    command: list[str]
    body: Json

    def __call__(self) -> None:
        test = self.body["tests"][0]
        require_output(self.command, test["stdin"], test["expected"])


def in_bubblewrap(body: Json, folder: Path) -> Run:
    return Run([*bubblewrap(body["language"], folder), *write_source(body, folder)], body)


def runsc(language: str, folder: Path, words: Sequence[str], packed: bool = False) -> list[str]:
    """A bare `runsc run` in /job, which is folder/job. Its root is the image's folder, or, if
    packed, the EROFS file that a worker uses."""
    image = IMAGES / language
    erofs = {"dev.gvisor.spec.rootfs.type": "erofs",
             "dev.gvisor.spec.rootfs.source": str(image / "rootfs.erofs")}
    (folder / "config.json").write_text(json.dumps({
        "ociVersion": "1.0.2",
        "root": {"path": str(image / "rootfs"), "readonly": True},
        "annotations": erofs if packed else {},
        "process": {"args": words, "cwd": "/job", "env": [f"PATH={PATH}"],
                    "user": {"uid": 1002, "gid": 1002}},
        "mounts": [{"destination": "/proc", "type": "proc", "source": "proc"},
                   {"destination": "/tmp", "type": "tmpfs", "source": "tmpfs"},
                   {"destination": "/job", "type": "bind", "source": str(folder / "job")}],
        "linux": {"namespaces": [{"type": kind}
                                 for kind in ("pid", "network", "ipc", "uts", "mount")]},
    }))
    # In a mount namespace of its own, runsc can leave no mount on the host.
    return ["unshare", "--mount", "runsc", "--root", str(folder / "state"), "--platform=systrap",
            "--overlay2=none", "--network=none", "--ignore-cgroups", "run", "--bundle", str(folder),
            uuid.uuid4().hex[:12]]


def in_runsc(body: Json, folder: Path) -> Run:
    return Run(runsc(body["language"], folder, write_source(body, folder / "job")), body)


def runs_per_second(runs: Sequence[Run]) -> float:
    """One at a time on each core."""
    return len(runs) / seconds_for(Run.__call__, runs, CORES)
