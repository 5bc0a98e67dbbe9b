# shellcheck shell=bash
# digest_of FOLDER: prints the digest of an image. It covers language.yaml, and the name, type, mode,
# owner, link target and content of everything in rootfs/.
digest_of() (
    cd "$1" || exit
    {
        find rootfs language.yaml -printf '%p %y %m %U %G %l\0' | sort -z
        find rootfs language.yaml -type f -print0 | sort -z | xargs -0r sha256sum --zero
    } | sha256sum | sed 's/^/sha256:/; s/ .*//'
)
