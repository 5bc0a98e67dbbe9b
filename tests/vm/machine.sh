#!/usr/bin/env bash
# Makes, once, a Debian 12 machine with systemd in FOLDER: kernel, initrd and disk. At boot it runs
# check.sh from a second disk, and powers off. usage: machine.sh DEB FOLDER
set -euo pipefail
folder=$2
root=$folder/root
key=$(dpkg-deb --field "$1" Depends | cat - "$0" | sha256sum)
[[ ! -f $folder/key || $(<"$folder/key") != "$key" ]] || exit 0

echo "Making a test machine in $folder"
rm -rf --one-file-system "$folder"
mkdir -p "$folder"
"$(dirname "$0")/../../scripts/debian-root.sh" "$1" "$root" systemd-sysv udev \
    "linux-image-cloud-$(dpkg --print-architecture)"
cat >"$root/etc/systemd/system/check.service" <<'END'
[Unit]
After=redis-server.service
SuccessAction=poweroff-force
FailureAction=poweroff-force
[Service]
ExecStart=sh -c 'mount -o ro /dev/vdb /mnt && bash /mnt/check.sh'
StandardOutput=file:/dev/ttyS0
END
ln -s ../check.service "$root/etc/systemd/system/multi-user.target.wants"
ln -s /dev/null "$root/etc/systemd/system/serial-getty@ttyS0.service"
mv "$root"/boot/vmlinuz-* "$folder/kernel"
mv "$root"/boot/initrd.img-* "$folder/initrd"
mke2fs -q -t ext4 -d "$root" "$folder/disk" 2G
rm -rf --one-file-system "$root"
echo "$key" >"$folder/key"
