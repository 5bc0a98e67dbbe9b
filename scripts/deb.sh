#!/usr/bin/env bash
# Packs what `make deb` has installed in BUILD/deb into BUILD/stockade.deb. usage: deb.sh BUILD
set -euo pipefail
umask 022
checkout=$(realpath "$(dirname "$0")/..")
build=$(realpath "$1")
root=$build/deb/debian/stockade

version=$("$build/stockade" --version | cut -d ' ' -f 2)
# A later commit makes a later version, so that apt takes it for an upgrade.
if commit=$(TZ=UTC git -C "$checkout" log -1 --date=format-local:%Y%m%d%H%M%S --format=%cd.%h \
    2>/dev/null); then
    version+=+$commit
fi

strip "$root"/usr/lib/stockade/stockade{,-guest}
gzip -9n "$root/usr/share/man/man1/stockade.1"
mv "$root"/usr/share/doc/stockade/{LICENSE,copyright}
# Debian 12 packages keep these in /lib.
mkdir -p "$root"/{lib,DEBIAN}
mv "$root/usr/lib/systemd" "$root/lib"
chmod -R go-w,a+rX "$root"
install "$checkout"/deploy/package/{postinst,prerm,postrm} "$root/DEBIAN"
echo /etc/stockade/stockade.yaml >"$root/DEBIAN/conffiles"

echo 'Source: stockade' >"$build/deb/debian/control"
libraries=$(cd "$build/deb" && dpkg-shlibdeps -O "$root/usr/lib/stockade/stockade" | cut -d = -f 2-)
cat >"$root/DEBIAN/control" <<END
Package: stockade
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: Stockade
Section: devel
Priority: optional
Installed-Size: $(du -sk "$root" | cut -f 1)
Depends: $libraries, adduser, perl
Recommends: runsc (>= 0.0~20240729), redis-server | valkey-server, erofs-utils, mmdebstrap,
 debian-archive-keyring, ca-certificates
Suggests: npm, bubblewrap, qemu-system-x86, cpio, xz-utils
Description: runs and grades code that nobody trusts
 A job queue in Redis, with workers that run each job in a throwaway gVisor
 sandbox and enforce every limit from outside.
END
(cd "$root" && find lib usr -type f -exec md5sum {} + >DEBIAN/md5sums)
dpkg-deb --root-owner-group --build "$root" "$build/stockade.deb" >/dev/null
echo "Made $1/stockade.deb, version $version"
