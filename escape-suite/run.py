#!/usr/bin/env python3
"""Checks that Stockade's sandbox contains the programs it runs. See docs/security.md.

Exits with 0 if every chosen property holds and every control trips its check, with 1 after a miss,
and with 2 if the suite could not run.
"""

import argparse
import json
import os
import signal
import sys
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, nullcontext
from dataclasses import asdict, dataclass, field
from pathlib import Path

import family_compilers
import family_host
import family_lifetime
import family_neighbours
import family_network
import family_output
import family_privilege
import family_resources
import family_secrets
import family_verdicts
from canaries import Canaries
from client import Client, Inconclusive, Json
from service import Service, installed_service, own_service
from tier_setup import EMULATED_SUBSET, TIERS
from trial import Family, Property, Trial, program

BUILD = Path(__file__).resolve().parents[1] / "build"
REPORT_FORMAT = 1
FAMILIES = [family_network.FAMILY, family_host.FAMILY, family_resources.FAMILY,
            family_lifetime.FAMILY, family_neighbours.FAMILY, family_compilers.FAMILY,
            family_output.FAMILY, family_secrets.FAMILY, family_privilege.FAMILY,
            family_verdicts.FAMILY]
NORMAL_JOB = program("python", "print(int(input()) * 2)", tests=[{"stdin": "21", "expected": "42"}])
COLUMNS = "{:<32} {:<10} {:<8} {:<9} {:<6} {:>7}"
Chosen = list[tuple[Family, Property]]


@dataclass
class Row:
    family: int
    name: str
    claim: str
    control_is: str
    probe: str = "ERROR"
    control: str = "ERROR"
    next_job: str = "passed"
    host: str = "clean"
    seconds: float = 0
    verdicts: dict[str, list[str]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    @property
    def passed(self) -> bool:
        return (self.probe, self.control, self.next_job, self.host) == (
            "contained", "tripped", "passed", "clean")


def full_name(family: Family, item: Property) -> str:
    return f"{family.name}/{item.name}"


def run_check(service: Service, item: Property, control: bool, row: Row) -> None:
    side = "control" if control else "probe"
    try:
        with Canaries() as canaries:
            trial = Trial(service, canaries, control)
            row.verdicts[side] = trial.verdicts
            breach = item.check(trial)
    except Exception as error:  # Whatever broke, the other properties are still worth checking.
        row.notes.append(f"{side}: {type(error).__name__}: {error}")
        return
    if breach:
        row.notes.append(f"{side}: {breach}")
    if control:
        row.control = "tripped" if breach else "BLIND"
    else:
        row.probe = "BREACHED" if breach else "contained"


def examine(service: Service, family: Family, item: Property) -> tuple[Row, set[str]]:
    """Also returns the sandboxes that may have been this property's, which must all go."""
    row = Row(family.number, full_name(family, item), item.claim, item.control)
    sandboxes: set[str] = set()
    started = time.monotonic()
    for control in False, True:
        run_check(service, item, control, row)
        sandboxes |= service.host.in_use()
        if (verdict := service.client.run(NORMAL_JOB)["verdict"]) != "accepted":
            row.next_job = "FAILED"
            row.notes.append(f"the next job ended as {verdict}")
    row.seconds = round(time.monotonic() - started, 1)
    return row, sandboxes


def examine_all(service: Service, chosen: Chosen) -> Iterator[Row]:
    for alone in False, True:
        pool = ThreadPoolExecutor(1 if alone else 2)
        try:
            for row, sandboxes in pool.map(lambda pair: examine(service, *pair),
                                           [pair for pair in chosen if pair[1].alone == alone]):
                if left := service.host.leftovers(sandboxes):
                    row.host = "DIRTY"
                    row.notes.append(f"the host still has {', '.join(left)}")
                yield row
        finally:
            pool.shutdown(cancel_futures=True)


def show(row: Row) -> None:
    print(COLUMNS.format(row.name, row.probe, row.control, row.next_job, row.host, row.seconds))
    for note in [] if row.passed else row.notes:
        print("    " + ascii(note)[1:-1])  # A note may quote a probe.
    sys.stdout.flush()


def check_service(service: Service, chosen: Chosen) -> Json:
    started = time.monotonic()
    first = service.client.run(NORMAL_JOB)
    if first["verdict"] != "accepted":
        raise Inconclusive(f"a normal job ended as {first['verdict']}")
    print(COLUMNS.format("property", "probe", "control", "next job", "host", "seconds"))
    rows = []
    for row in examine_all(service, chosen):
        show(row)
        rows.append(row)
    return {"format": REPORT_FORMAT, "tier": service.tier,
            "runtime": first["passes"][0]["runtime"],
            "kernel": os.uname().release, "cgroup_version": service.host.version,
            "seconds": round(time.monotonic() - started), "total": len(rows),
            "missed": [row.name for row in rows if not row.passed],
            "properties": [{**asdict(row), "passed": row.passed} for row in rows]}


def choose(wanted: list[str], skipped: list[str]) -> Chosen:
    everything = [(family, item) for family in FAMILIES for item in family.properties]

    def named(words: list[str]) -> Chosen:
        found = []
        for word in words:
            matches = [(family, item) for family, item in everything
                       if word in (str(family.number), family.name, full_name(family, item))]
            if not matches:
                raise Inconclusive(f"no family or property is called {word!r}; see --list")
            found += matches
        return found
    taken, left_out = named(wanted) or everything, named(skipped)
    if not (chosen := [pair for pair in everything if pair in taken and pair not in left_out]):
        raise Inconclusive("--skip leaves nothing to check")
    return chosen


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", metavar="NAME", help="a family's number or name, or family/property")
    add("--skip", action="append", default=[], metavar="NAME", help="leave this one out")
    add("--tier", choices=TIERS, default="gvisor",
        help="the tier to check. Without --url a microvm is emulated, and gets a subset")
    add("--list", action="store_true", help="print each property and its control, and run nothing")
    add("--json", type=Path, default=BUILD / "escape.json", help="where the report goes")
    add("--binary", type=Path, default=BUILD / "stockade", help="the stockade program")
    add("--url", help="check this installed service, with the key in STOCKADE_KEY")
    add("--data-dir", type=Path, help="with --url: its worker's folder on this host")
    add("--log", type=Path, help="with --url: a file that receives its log")
    options = parser.parse_args()
    if options.url and not (options.data_dir and os.environ.get("STOCKADE_KEY")):
        parser.error("--url needs --data-dir and STOCKADE_KEY")
    if not options.url and (options.data_dir or options.log):
        parser.error("--data-dir and --log need --url")
    if options.url and not options.url.startswith(("http://", "https://")):
        parser.error("--url must start with http:// or https://")
    return options


def open_service(options: argparse.Namespace) -> AbstractContextManager[Service]:
    if os.geteuid() != 0:
        raise Inconclusive("the suite needs root, to look at the worker's folder and cgroups")
    if not options.url:
        return own_service(options.binary, options.tier)
    client = Client(options.url, os.environ["STOCKADE_KEY"].strip())
    return nullcontext(installed_service(client, options.data_dir, options.binary, options.log,
                                         options.tier))


def main() -> int:
    options = parse_options()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        subset = options.tier == "microvm" and not options.url and not options.names
        chosen = choose(EMULATED_SUBSET if subset else options.names, options.skip)
        if subset:
            print(f"Under emulation: {len(chosen)} of the {len(choose([], []))} properties.")
        if options.list:
            for family, item in chosen:
                print(f"{full_name(family, item):<32} {item.claim}. Control: {item.control}.")
            return 0
        options.json.parent.mkdir(parents=True, exist_ok=True)
        options.json.unlink(missing_ok=True)  # An old report must not pass for this run's.
        with open_service(options) as service:
            report = check_service(service, chosen)
        options.json.write_text(json.dumps(report, indent=2) + "\n")
    except (Inconclusive, OSError, KeyboardInterrupt) as error:
        print(f"escape suite: {str(error) or 'interrupted'}", file=sys.stderr)
        return 2
    print(f"{report['total'] - len(report['missed'])} of {report['total']} properties passed in "
          f"{report['seconds']} s. The report is {options.json}")
    return 1 if report["missed"] else 0


if __name__ == "__main__":
    sys.exit(main())
