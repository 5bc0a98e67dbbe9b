#!/usr/bin/env bash
# Builds each commit of tests/releases.txt, with its Python image, in FOLDER/COMMIT.
# usage: releases.sh FOLDER
set -euo pipefail
cd "$(dirname "$0")/.."

grep -v '^#' tests/releases.txt | while read -r commit; do
    folder=$1/$commit
    [[ ! -e $folder/built ]] || continue
    git cat-file -e "$commit" || {
        echo "This needs the repository's history. In a shallow clone: git fetch --unshallow" >&2
        exit 2
    }
    echo "releases: building $commit"
    mkdir -p "$folder"
    git archive "$commit" | tar -x -C "$folder"
    MAKEFLAGS='' make -s -C "$folder" -j"$(nproc)" OPT=-O0
    STOCKADE_IMAGES=$folder/build/images "$folder/images/build.sh" python </dev/null
    touch "$folder/built"
done
