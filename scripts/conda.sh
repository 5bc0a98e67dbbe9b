#!/usr/bin/env bash
# Installs programs that Debian 12 lacks from conda-forge into FOLDER/bin. It does nothing where
# the same packages are already there.
# usage: conda.sh FOLDER PACKAGE[=VERSION]...
set -euo pipefail

if (($# < 2)); then
    echo "usage: conda.sh FOLDER PACKAGE[=VERSION]..." >&2
    exit 2
fi
folder=$(realpath -m "$1")
shift
stamp=$folder/.stockade-packages

[[ ! -f $stamp || $(<"$stamp") != "$*" ]] || exit 0
if ! command -v micromamba >/dev/null; then
    echo "This needs conda-forge's $*. Put micromamba on PATH, and try again." >&2
    exit 2
fi
echo "setup: installing $* from conda-forge"
micromamba create --yes --quiet --prefix "$folder" --override-channels --channel conda-forge "$@"
echo "$*" >"$stamp"
