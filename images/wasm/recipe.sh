# shellcheck shell=bash disable=SC2034,SC2154
packages=(wasmedge wabt)

version() {
    inside wasmedge --version | awk 'NR == 1 { print $NF }'
}
