"""A C program that only computes, against the same program on the host's own kernel."""

import time
from collections.abc import Iterator

from baselines import bubblewrap, require_output, write_source
from figures import Figure, ratios
from rig import CORES, io_tests, job, own_stack, run_accepted, wait_for_pool

FACTOR, MODULUS = 48271, 2**31 - 1
SOURCE = f"""#include <stdio.h>

int main(void) {{
    unsigned long steps, state = SALT;
    if (scanf("%lu", &steps) != 1) return 1;
    while (steps--) state = state * {FACTOR} % {MODULUS};
    printf("%lu\\n", state);
}}
"""


def measure(quick: bool) -> Iterator[Figure]:
    turns, steps = (1, 10**7) if quick else (7, 3 * 10**8)
    ours, theirs = [], []
    with own_stack() as stack:
        api = stack.whole(slots=CORES, languages="c")
        for salt in range(1, turns + 1):
            stdin, expected = f"{steps}\n", f"{salt * pow(FACTOR, steps, MODULUS) % MODULUS}\n"
            body = job(SOURCE.replace("SALT", str(salt)), "c", tests=io_tests((stdin, expected)))
            folder = stack.folder / str(salt)
            write_source(body, folder)
            require_output([*bubblewrap("c", folder), "gcc", "-O2", "-o", "program", "main.c"],
                           "", "")
            wait_for_pool(stack)
            started = time.perf_counter()
            require_output([*bubblewrap("c", folder), "./program"], stdin, expected)
            theirs.append(1000 * (time.perf_counter() - started))
            ours.append(run_accepted(api, body)["tests"][0]["wall_ms"])
    yield Figure("Stockade, the test's wall_ms", ours, "ms")
    yield Figure("native", theirs, "ms")
    yield Figure("Stockade / native", ratios(ours, theirs), "x", at_most=1.1)
