#!/usr/bin/env bash
# Sets up a new Debian 12 host from /etc/stockade/plan.json. cloud-init runs it once.
set -euo pipefail
export DEBIAN_FRONTEND=noninteractive AWS_DEFAULT_REGION

plan() {
    jq --raw-output "$@" /etc/stockade/plan.json
}

install_packages() {
    apt-get install -qq -o DPkg::Lock::Timeout=300 -o Dpkg::Options::=--force-confold \
        --no-install-recommends "$@"
}

# fetch KEY SHA256 FILE
fetch() {
    aws s3api get-object --bucket "$(plan .bucket)" --key "$1" "$3" >/dev/null
    sha256sum --check --quiet <<<"$2  $3"
}

write_secrets() (
    local role=$1 variable arn value
    umask 077
    echo "STOCKADE_REDIS_USER=$(plan ".roles.$role.user")" >"/etc/stockade/$role.env"
    plan ".roles.$role.secrets | to_entries[] | [.key, .value] | @tsv" |
        while read -r variable arn; do
            value=$(aws secretsmanager get-secret-value --secret-id "$arn" --query SecretString \
                --output text)
            echo "$variable=$value" >>"/etc/stockade/$role.env"
        done
)

set_up_worker() {
    local sha256 key
    install_packages runsc/bookworm-backports erofs-utils
    plan '.images | to_entries[] | "\(.value) \(.key)"' | while read -r sha256 key; do
        fetch "$key" "$sha256" /var/tmp/image.tar.gz
        stockade image import /var/tmp/image.tar.gz </dev/null
        rm /var/tmp/image.tar.gz
    done
    # No health check sees a worker. So one that cannot stay up stops its host, which is replaced.
    mkdir -p /etc/systemd/system/stockade-worker.service.d
    cat >/etc/systemd/system/stockade-worker.service.d/fleet.conf <<END
[Unit]
StartLimitIntervalSec=300
StartLimitBurst=10
StartLimitAction=poweroff
[Service]
TimeoutStopSec=$(plan .stop_s)
END
}

count_versions() {
    aws secretsmanager describe-secret --secret-id "$1" | jq '.VersionIdsToStages // {} | length'
}

# Brokers may race here. Only the first value with this token is taken, and the others are revoked.
store_first_key() (
    local arn name key versions
    arn=$(plan .admin_key)
    versions=$(count_versions "$arn")
    ((versions == 0)) || return 0
    set -a
    # shellcheck source=/dev/null
    source /etc/stockade/broker.env
    set +a
    name=first-$(hostname)
    key=$(stockade key add "$name" --kind admin --config /etc/stockade/stockade.yaml)
    printf %s "$key" | aws secretsmanager put-secret-value --secret-id "$arn" \
        --client-request-token stockade-first-admin-key-00000000 \
        --secret-string file:///dev/stdin >/dev/null && return
    stockade key revoke "$name" --config /etc/stockade/stockade.yaml
    # Unless another broker won, the fleet has no key yet, and this host's successor must try.
    versions=$(count_versions "$arn")
    ((versions > 0))
)

set_up_broker() {
    store_first_key
    cat >/etc/systemd/system/stockade-backlog.service <<END
[Unit]
Description=Stockade: the workers' scaling metric
[Service]
ExecStart=/usr/local/bin/stockade-publish-backlog http://127.0.0.1:9090/metrics $(plan '"\(.namespace) \(.fleet)"')
Environment=AWS_DEFAULT_REGION=$AWS_DEFAULT_REGION
DynamicUser=yes
Restart=always
RestartSec=20
[Install]
WantedBy=multi-user.target
END
    systemctl enable --now stockade-backlog
}

# systemctl succeeds as soon as the program is started, even if it then refuses a setting.
await_ready() {
    local unit=$1 tries
    for ((tries = 0; tries < 60; tries++)); do
        [[ $(journalctl --unit "$unit" --output cat) != *'"event":"ready"'* ]] || return 0
        ! systemctl is-failed --quiet "$unit" || break
        sleep 2
    done
    echo "$unit did not become ready:" >&2
    journalctl --unit "$unit" --output cat --lines 20 >&2
    return 1
}

# Debian's own daily update may hold the lists' lock, and apt does not wait for that one.
apt-get update -qq || { sleep 20 && apt-get update -qq; }
install_packages awscli curl jq
AWS_DEFAULT_REGION=$(plan .region)
fetch "$(plan .package.key)" "$(plan .package.sha256)" /var/tmp/stockade.deb
install_packages /var/tmp/stockade.deb
for role in $(plan '.roles | keys[]'); do
    write_secrets "$role"
    [[ $role == scheduler ]] || "set_up_$role"
    systemctl daemon-reload
    systemctl enable --now "stockade-$role"
    await_ready "stockade-$role"
done
