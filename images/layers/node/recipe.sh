# shellcheck shell=bash disable=SC2034,SC2154
# Node.js, for JavaScript, TypeScript and Solidity. Files in harness/ here reach all three.
packages=(nodejs)
omit=(node-corepack)

# Debian's Node has no start-up snapshot, and spends half of its start making up for that.
finish() {
    local blob=/opt/stockade/node.snapshot
    inside node --snapshot-blob="$blob" --build-snapshot /opt/stockade/snapshot.js
    # Node 20 ties a custom snapshot to the V8 flags and the CPU that made it, but takes one of the
    # default kind, as its official builds have, under any. The fifth byte is the kind.
    printf '\0' | dd of="$root$blob" bs=1 seek=4 conv=notrunc status=none
    inside node --snapshot-blob="$blob" --max-old-space-size=99 -e ''
}
