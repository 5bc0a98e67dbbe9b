#!/usr/bin/env bash
# Fetches Debian's cloud kernel, and the modules that the microvm tier needs, into FOLDER.
# Run it again for a newer kernel, then restart the workers. usage: microvm-kernel.sh [FOLDER]
set -euo pipefail

folder=${1:-/var/cache/stockade/microvm}
mkdir -p "$folder"
folder=$(realpath "$folder")
package=$(apt-cache depends linux-image-cloud-amd64 | awk '/Depends:/ && !n++ { print $2 }')
if [[ -z $package ]]; then
    echo "apt knows no linux-image-cloud-amd64. On Debian for x86-64, run: apt-get update" >&2
    exit 1
fi
[[ $(cat "$folder/package" 2>/dev/null) != "$package" ]] || exit 0

work=$(mktemp -d "$folder/work.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
apt-get download -qq -o APT::Sandbox::User=root "$package"
dpkg-deb -x ./*.deb files
mkdir stockade

# Numbers each module after those that it needs. One that has no file is built in.
count=10
add_module() {
    local file needed
    file=$(find files -name "${1//[-_]/[-_]}.ko*" -print -quit)
    [[ -n $file ]] || return 0
    xz -dcf "$file" >"$1.ko"
    rm "$file"
    for needed in $(tr '\0' '\n' <"$1.ko" | sed -n 's/^depends=//p' | tr , ' '); do
        add_module "$needed"
    done
    mv "$1.ko" "stockade/$((count++))-$1.ko"
}
for module in virtio_mmio virtio_console virtio_blk crc32c_generic erofs; do
    add_module "$module"
done

find stockade | cpio --quiet -o -H newc >modules-1.cpio
mv files/boot/vmlinuz-* kernel
echo "$package" >package
chmod 444 kernel modules-1.cpio
mv kernel modules-1.cpio package "$folder"
