#!/usr/bin/env bash
# Makes /build/.module from a module in the binary or the text format, if its imports are allowed.
# usage: check.sh FILE
set -euo pipefail
export LC_ALL=C
module=/tmp/module.wasm

refuse() {
    echo "$*" >&2
    exit 1
}

# The content decides, since a client may send either format under the language's usual file name.
if [[ $(od -An -tx1 -N1 "$1") == ' 00' ]]; then
    cp "$1" "$module"
else
    sed -i '1s/^\xEF\xBB\xBF//' "$1"
    wat2wasm "$1" -o "$module" ||
        refuse "${1#./} is neither a binary WebAssembly module nor valid WebAssembly text"
fi

# Custom sections go first, so that what is checked is all that the runtime gets.
{ wasm-validate --ignore-custom-section-errors "$module" && wasm-strip "$module"; } ||
    refuse "${1#./} is not a valid WebAssembly module"
wasm2wat --no-debug-names "$module" |
    awk -f /opt/stockade/imports.awk /opt/stockade/imports.txt - >&2
install -m 644 -T "$module" /build/.module
