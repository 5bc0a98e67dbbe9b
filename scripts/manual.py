"""Prints the man page, which is the program's own help. usage: manual.py PROGRAM"""

import re
import subprocess
import sys
from collections.abc import Iterator

HEAD = """.TH STOCKADE 1 "" "{version}"
.SH NAME
stockade \\- run and grade code that nobody trusts
.SH DESCRIPTION
Jobs wait in Redis, and workers run each in a throwaway gVisor sandbox.
Client commands use the service at STOCKADE_URL with the key in STOCKADE_KEY.
With no URL they start a private one, which needs root.
.SH EXIT STATUS
0: all passed. 1: something did not pass. 2: bad usage or input. 3: the service failed.
The command run passes on the exit code of its program.
.SH FILES
.TP
/etc/stockade/stockade.yaml
The settings of the systemd units.
.TP
/var/cache/stockade/images
The language images.
.TP
share/doc/stockade
The manual, under the same prefix as this page.
.SH COMMANDS"""


def output(*words: str) -> str:
    return subprocess.run(words, capture_output=True, text=True, check=True).stdout.strip()


def verbatim(text: str) -> Iterator[str]:
    yield ".nf"
    for line in text.splitlines():
        yield "\\&" + line.replace("\\", "\\e").replace("-", "\\-").replace("`", "\\(ga")
    yield ".fi"


def pages(program: str, path: list[str]) -> Iterator[str]:
    text = output(program, *path, "--help")
    yield f".SS {' '.join(['stockade', *path])}"
    yield from verbatim(text)
    listed = text.partition("\ncommands:\n")[2].partition("\n\n")[0]
    for name in re.findall(r"^  (\w+)", listed, re.MULTILINE):
        yield from pages(program, [*path, name])


def main(program: str) -> None:
    print(HEAD.format(version=output(program, "--version")), *pages(program, []), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1])
