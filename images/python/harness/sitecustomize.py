"""Holds an interpreter that was started before its job, just before it opens the program."""

import os
import sys

GATE = 5

if os.environ.pop("STOCKADE_STANDBY", None):
    os.write(GATE, b".")
    os.read(GATE, 1)
    os.close(GATE)
    # The job's files have arrived since /work was listed.
    for finder in sys.path_importer_cache.values():
        if finder:
            finder.invalidate_caches()
