"""Runs benchmarks by name. docs/performance.md has their methods.

Exits with 1 if a result was wrong. A missed target is printed, and is no failure: it depends on
the machine.
"""

import argparse
import os
import sys

import backlog
import cached_examples
import classroom
import compiled
import fairness
import floor
import functions
import idle
import interpreted
import latency
import load
import native
import overhead
import recovery
import singles
import throughput
import tiers
from rig import CORES, WrongResult

BENCHMARKS = {module.__name__: module for module in (
    compiled, interpreted, functions, latency, singles, native, overhead, idle, recovery,
    floor, fairness, cached_examples, classroom, tiers, backlog, throughput, load)}


def run(name: str, quick: bool) -> bool:
    benchmark = BENCHMARKS[name]
    print(f"\n{name}: {str(benchmark.__doc__).splitlines()[0]}", flush=True)
    try:
        for figure in benchmark.measure(quick):
            print(figure, flush=True)
    except WrongResult as wrong:
        print(f"  WRONG: {wrong}", flush=True)
        return False
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="+", choices=BENCHMARKS, metavar="NAME",
                        help=", ".join(BENCHMARKS))
    parser.add_argument("--quick", action="store_true",
                        help="small sizes, which show only that the benchmarks work")
    options = parser.parse_args()
    if os.geteuid() != 0:
        parser.error("sandboxes need root, for their cgroups. Run the same command with sudo.")
    print(f"{CORES} cores, load {os.getloadavg()[0]:.1f}. Each figure is a median, with its range."
          + (" These are the quick sizes." if options.quick else ""))
    wrong = [name for name in options.names if not run(name, options.quick)]
    print(f"\nWrong results in: {', '.join(wrong)}" if wrong else "\nEvery result was right.")
    return int(bool(wrong))


if __name__ == "__main__":
    sys.exit(main())
