#!/usr/bin/env bash
# Installs the Debian packages that a task needs. It does nothing where they are all there.
# usage: setup.sh build|run|test|lint|bench|fuzz|vm|deb|ec2|oci...
set -euo pipefail

declare -A groups=(
    [build]="gcc libc6-dev make pkg-config python3 libevent-dev libhiredis-dev libmsgpack-dev
             libseccomp-dev libssl-dev libjansson-dev libyaml-dev libarchive-dev
             libcurl4-openssl-dev libjwt-dev libhttp-parser-dev"
    [run]="redis-server mmdebstrap erofs-utils debian-archive-keyring ca-certificates"
    [test]="libcmocka-dev python3-pytest python3-pytest-xdist python3-redis python3-msgpack
            python3-yaml python3-jwt python3-cryptography openssl procps iproute2 chromium
            chromium-driver python3-selenium prometheus
            python3-jsonschema curl bubblewrap valkey-server"
    [lint]="libcmocka-dev clang-format clang-tidy shellcheck flake8 mypy lua-check git
            checkstyle default-jdk-headless"
    [bench]="bubblewrap wrk python3-matplotlib"
    [fuzz]="clang libclang-rt-14-dev"
    [vm]="qemu-system-x86 busybox-static cpio xz-utils e2fsprogs"
    [deb]="dpkg-dev"
    [ec2]="jq"
    [oci]="umoci runc"
)
oldest_runsc=20240729

fail() {
    printf '%s\n' "$@" >&2
    exit 2
}

installed() {
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$1" 2>/dev/null) == installed ]]
}

runsc_is_recent() {
    [[ $(runsc --version 2>/dev/null) =~ (20[0-9]{6}) ]] && ((BASH_REMATCH[1] >= oldest_runsc))
}

# Debian 12's own runsc is too old. The backport comes from the mirror that apt already uses.
add_backports() {
    # shellcheck disable=SC2016 # apt expands these
    local targets format='$(REPO_URI) $(CODENAME) $(ORIGIN)'
    targets=$(apt-get indextargets --format "$format")
    [[ $targets != *" bookworm-backports "* ]] || return 0
    local mirror
    mirror=$(awk '$2 == "bookworm" && $3 == "Debian" && !seen++ { print $1 }' <<<"$targets")
    [[ -n $mirror ]] || fail "apt has no Debian 12 mirror. Add bookworm-backports, and try again."
    echo "deb $mirror bookworm-backports main" >/etc/apt/sources.list.d/stockade-backports.list
    apt-get update -qq || true
}

wanted=()
for group in "$@"; do
    [[ -v groups[$group] ]] || fail "usage: setup.sh GROUP... (groups: ${!groups[*]})"
    read -rd '' -a packages <<<"${groups[$group]}" || true
    wanted+=("${packages[@]}")
done
needs_runsc=false
if [[ " $* " == *" run "* ]]; then
    ((EUID == 0)) || fail "Sandboxes need root, for their cgroups. Run the same command with sudo."
    runsc_is_recent || needs_runsc=true
fi

if ! grep -qsx 'VERSION_CODENAME=bookworm' /etc/os-release; then
    fail "The automatic set-up is for Debian 12. Here, install what these Debian packages hold:" \
        "  ${wanted[*]}" "and gVisor's runsc, $oldest_runsc or newer." \
        "Then run the same make command with SETUP=no."
fi

missing=()
for package in "${wanted[@]}"; do
    installed "$package" || missing+=("$package")
done
# Node may have come from elsewhere, with its own npm, which Debian's would conflict with.
if [[ " $* " =~ \ (build|run|lint)\  ]] && ! command -v npm >/dev/null; then
    missing+=(npm)
fi
if ((${#missing[@]} == 0)) && ! $needs_runsc; then
    exit 0
fi
((EUID == 0)) || fail "Packages are missing. Run: sudo $0 $*"

export DEBIAN_FRONTEND=noninteractive
# A source that is out of reach need not be Debian's. If it is, installing fails and says so.
apt-get update -qq || true
if $needs_runsc; then
    missing+=(runsc/bookworm-backports)
fi
# Only the backports have Valkey.
if $needs_runsc || [[ " ${missing[*]} " == *" valkey-server "* ]]; then
    add_backports
fi
echo "setup: installing ${missing[*]}"
apt-get install -qq -o DPkg::Lock::Timeout=300 -o Acquire::Retries=3 --no-install-recommends \
    "${missing[@]}" >/dev/null
