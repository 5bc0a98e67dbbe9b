#!/usr/bin/env bash
# Makes a Debian 12 system in FOLDER with what Stockade's package needs, but not the package itself.
# usage: debian-root.sh DEB FOLDER [PACKAGE...]
set -euo pipefail
cd "$(dirname "$0")/.."
# shellcheck source=images/lib/recipe.sh
source images/lib/recipe.sh
# shellcheck source=images/lib/host.sh
source images/lib/host.sh

mirror=$(host_mirror)
needed=$(dpkg-deb --field "$1" Depends | sed 's/ ([^)]*)//g; s/ | [^,]*//g')
unshare --mount mmdebstrap --quiet --mode=root --variant=apt \
    --aptopt="$(apt-config dump | sed -n '/^Acquire::https\?::Proxy/p')Acquire::Retries \"3\";" \
    --include="$needed runsc/bookworm-backports redis-server erofs-utils curl ca-certificates ${*:3}" \
    bookworm "$2" "deb $mirror bookworm main" "deb $mirror bookworm-backports main"
# These name this machine and its mirror.
rm -f "$2"/etc/{hostname,resolv.conf,apt/sources.list,apt/apt.conf.d/99mmdebstrap}
