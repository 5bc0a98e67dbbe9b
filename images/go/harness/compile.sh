#!/bin/bash
# Usage: compile.sh ENTRY. Builds the package that holds ENTRY into /build/program.
set -eu
shopt -s globstar nullglob

# `go build` spends most of its time checking that the cache is current. One plain file needs only
# the compiler and the linker. Whatever they refuse is left to `go build`, for its messages.
build_directly() {
    local files=(./**) tools=(/usr/lib/go-*/pkg/tool/*) source
    [[ ${#files[@]} == 2 && $1 =~ ^\./[[:alnum:]]+\.go$ ]] || return
    read -rd '' source <"$1" || true
    [[ $source != *//go:* && $source != *+build* && $source != *ReadBuildInfo* ]] || return
    "${tools[0]}/compile" -o /tmp/main.a -p main -lang=go1.24 -complete -dwarf=false \
        -nolocalimports -importcfg /opt/stockade/compile.cfg -pack "$1" || return
    # The program finds some time zones below the GOROOT that it was linked with.
    GOROOT=${tools[0]%/pkg/*} GOGC=off "${tools[0]}/link" -o /build/program \
        -importcfg /opt/stockade/link.cfg -buildmode=exe -s -w /tmp/main.a
}

if build_directly "$1" &>/tmp/direct.log; then
    exit 0
fi

export GOCACHE=/opt/stockade/cache XDG_CONFIG_HOME=/opt/stockade/config
export CGO_ENABLED=0 GOPROXY=off GOTOOLCHAIN=local
# Go would try to add its index of the job's packages to the read-only cache.
export GODEBUG=goindex=0

# A cache that was trimmed just now is left alone.
echo "$EPOCHSECONDS" >/tmp/go-trim.txt
[[ -e go.mod ]] || printf 'module program\n\ngo 1.24\n' >go.mod
[[ ! -e /build/program ]] || rm /build/program

# Go only sees files that end in lower-case .go.
for file in ./**/*.[Gg]O ./**/*.Go; do
    mv -n "$file" "${file%.*}.go"
done

exec go build -buildmode=exe -buildvcs=false -gcflags=all=-dwarf=false -ldflags='-s -w' \
    -o /build/program "${1%/*}"
