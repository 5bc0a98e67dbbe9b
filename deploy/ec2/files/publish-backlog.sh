#!/usr/bin/env bash
# Sends a broker's stockade_backlog_per_slot to CloudWatch, once.
# usage: publish-backlog.sh METRICS_URL NAMESPACE FLEET
set -euo pipefail

value=$(curl --fail --silent --show-error --max-time 10 --noproxy '*' "$1" |
    awk '$1 == "stockade_backlog_per_slot" { print $2 }')
# No figure is better than a 0, which would scale the fleet in.
if [[ -z $value ]]; then
    echo "The broker has no figure, since it cannot reach Redis. Nothing was published." >&2
    exit 1
fi
aws cloudwatch put-metric-data --namespace "$2" --metric-name BacklogPerSlot \
    --dimensions "Fleet=$3" --value "$value"
