# shellcheck shell=bash
# An image's files once more, as one EROFS file. gVisor reads that itself, without a gofer process,
# and so boots with a third less CPU. A worker uses rootfs/ where there is no such file.

# erofs_count FOLDER: counts the files in FOLDER/rootfs.erofs as gVisor sees them.
erofs_count() {
    cat >"$1/config.json" <<'END'
{"ociVersion": "1.0.2", "root": {"path": "rootfs", "readonly": true},
 "annotations": {"dev.gvisor.spec.rootfs.type": "erofs",
                 "dev.gvisor.spec.rootfs.source": "/proc/self/cwd/rootfs.erofs"},
 "process": {"args": ["/usr/bin/find", "/", "-xdev", "-size", "+0", "-type", "f", "-printf", "."],
             "cwd": "/"}}
END
    # shellcheck disable=SC2016 # The inner shell expands it.
    (cd "$1" && timeout 600 unshare --mount sh -ec 'mount -t tmpfs tmpfs /sys/fs/cgroup
        runsc --root /sys/fs/cgroup --overlay2=none --network=none --ignore-cgroups run walk' \
        </dev/null | wc -c)
    rm "$1/config.json"
}

# erofs_pack FOLDER: some releases of gVisor cannot read every valid file, so it has to show that it
# can read this one.
erofs_pack() {
    command -v mkfs.erofs >/dev/null && command -v runsc >/dev/null || return 0
    if mkfs.erofs --quiet -E noinline_data "$1/rootfs.erofs" "$1/rootfs" &&
        [[ $(erofs_count "$1") == "$(find "$1/rootfs" -size +0 -type f -printf . | wc -c)" ]]; then
        return
    fi
    echo "images: gVisor could not read the packed image, so its sandboxes will boot more slowly"
    rm -f "$1/rootfs.erofs"
}
