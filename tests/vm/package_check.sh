#!/usr/bin/env bash
# Runs in the machine from machine.sh, as an operator would: installs the package, starts its units
# and grades a submission.
set -euo pipefail
trap 'echo "FAILED at line $LINENO"; journalctl --no-pager -o cat -n 60 -u "stockade*"' ERR
cd /mnt
export HOME=/root
# A private stack needs a cgroup that is its own to divide, which a service's shell lacks.
delegated=(systemd-run --quiet --scope -p Delegate=yes)
roles=(stockade-scheduler stockade-broker stockade-worker)

wait_until() {
    local tries
    for ((tries = 0; tries < 200; tries++)); do
        ! "$@" &>/dev/null || return 0
        [[ $(systemctl show -P NRestarts 'stockade*') != *[1-9]* ]] || break
        sleep 3
    done
    return 1
}

ready() {
    curl --fail "$STOCKADE_URL/readyz"
}

# Emulation is slow, hence the limits.
grade() {
    "${delegated[@]}" stockade grade problem "$@" --cpu-ms 60000 --wall-ms 180000 --memory-mb 32 --json |
        grep -oE '"verdict": ?"[a-z_]+"' | cut -d '"' -f 4 | uniq | xargs || true
}

[[ $(stat -fc %T /sys/fs/cgroup) == cgroup2fs ]]
dpkg --install stockade.deb >/dev/null
stockade image import bash.tar.gz
[[ $(grade right.sh) == accepted ]]
echo "ok: the package grades on its own"

delegated=()
export STOCKADE_URL=http://127.0.0.1:8080 STOCKADE_KEY
systemctl start "${roles[@]}"
key=$(stockade key add operator --kind admin --redis redis://127.0.0.1)
STOCKADE_KEY=$key
wait_until ready
[[ $(grade hungry.sh right.sh) == "memory_limit accepted" ]]
[[ $(systemctl show -P NRestarts "${roles[@]}" | xargs) == "0 0 0" ]]
echo "ok: the three roles run jobs, and a job that runs out of memory does not stop the worker"

before=$(systemctl show -P MainPID stockade-worker)
dpkg --install stockade.deb
wait_until ready
[[ $(systemctl show -P MainPID stockade-worker) != "$before" && $(grade right.sh) == accepted ]]
systemctl stop "${roles[@]}"
[[ $(systemctl show -P Result "${roles[@]}" | xargs) == "success success success" ]]
echo "ok: an upgrade restarts them, and they stop cleanly"

systemctl start stockade
wait_until ready
STOCKADE_KEY=$(</var/lib/stockade/serve/admin.key)
[[ $(grade right.sh) == accepted ]]
echo "ok: stockade.service runs jobs"

dpkg --purge stockade
[[ ! -e /usr/bin/stockade && -e /var/lib/stockade/serve/admin.key ]]
[[ -z $(find /sys/fs/cgroup -name 'stockade*' -type d) ]]
echo "every check passed under systemd"
