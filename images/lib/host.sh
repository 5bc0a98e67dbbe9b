# shellcheck shell=bash disable=SC2154
# What a build needs from the machine that it runs on.

host_require_root() {
    ((EUID == 0)) || die "building images needs root. Run the same command with sudo"
}

host_require_tools() (
    command -v mmdebstrap >/dev/null ||
        die "mmdebstrap is missing. On Debian, run: sudo apt-get install mmdebstrap." \
            "Elsewhere, build on a Debian machine and use 'stockade image export' and 'import'."
    recipe_load "$1"
    [[ ! -f $recipe_dir/package-lock.json ]] || command -v npm >/dev/null ||
        die "the $1 image needs npm. On Debian, run: sudo apt-get install npm"
    host_mirror >/dev/null
)

host_mirror() {
    local mirror=${STOCKADE_MIRROR-}
    if [[ -z $mirror ]]; then
        # shellcheck disable=SC2016 # apt expands the format.
        mirror=$(apt-get indextargets --format '$(REPO_URI)' 'Origin: Debian' 'Label: Debian' |
            sed -n 1p)
    fi
    [[ -n $mirror ]] ||
        die "apt knows no Debian mirror. Run 'sudo apt-get update', or set STOCKADE_MIRROR to one."
    echo "$mirror"
}
