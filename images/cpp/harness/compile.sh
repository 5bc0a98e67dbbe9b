#!/bin/bash
# Usage: compile.sh [OPTION...] SOURCE...
# Builds /build/program as C++17 or, failing that, as C++20. An option overrides the flags here.
# Under C++20, bits/stdc++.h instantiates <format> and <chrono> in every compilation, even when
# precompiled. That more than doubles the time, so only programs that need C++20 pay for it.

# A heap that grows 4 MiB at a time spares the compiler system calls, which are dear in gVisor.
export GLIBC_TUNABLES=glibc.malloc.top_pad=0x400000

# -std, -O and -D must match the precompiled headers in recipe.sh.
flags=(-O2 -DONLINE_JUDGE -fno-use-linker-plugin -fuse-ld=gold -iquote . -o /build/program)

if g++ -std=gnu++17 -Wfatal-errors -Werror=c++20-extensions "${flags[@]}" -x c++ "$@" \
    2>/tmp/warnings; then
    [[ ! -s /tmp/warnings ]] || cat /tmp/warnings >&2
    exit 0
fi
exec g++ -std=gnu++20 -fmax-errors=20 "${flags[@]}" -x c++ "$@"
