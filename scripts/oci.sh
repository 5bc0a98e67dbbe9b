#!/usr/bin/env bash
# Makes BUILD/stockade-oci.tar, an OCI image of BUILD/stockade.deb with runsc and Redis. Language
# images are not in it. usage: oci.sh BUILD
set -euo pipefail
build=$(realpath "$1")
work=$build/oci
image=$work/layout:latest

rm -rf --one-file-system "$work"
mkdir "$work"
"$(dirname "$0")/debian-root.sh" "$build/stockade.deb" "$work/root"
cp "$build/stockade.deb" "$work/root/tmp"
chroot "$work/root" dpkg --install /tmp/stockade.deb >/dev/null
rm "$work/root/tmp/stockade.deb"

umoci init --layout "$work/layout"
umoci new --image "$image"
umoci insert --image "$image" "$work/root" /
umoci config --image "$image" --config.entrypoint /usr/bin/stockade \
    --config.cmd serve --config.cmd --listen=0.0.0.0:8080 \
    --config.cmd --data-dir=/var/lib/stockade/serve --config.exposedports 8080/tcp \
    --config.env PATH=/usr/sbin:/usr/bin --config.env STOCKADE_DAEMON_USER=stockade
umoci gc --layout "$work/layout"
tar --create --file "$build/stockade-oci.tar" -C "$work/layout" .
rm -rf --one-file-system "$work"
echo "Made $1/stockade-oci.tar"
