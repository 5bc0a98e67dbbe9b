#!/usr/bin/env bash
# Checks the EC2 module's format, validates it, and runs its tests on a mocked provider.
set -euo pipefail
cd "$(dirname "$0")/.."

tools=/var/cache/stockade/tools/opentofu
scripts/conda.sh "$tools" opentofu=1.11.5 terraform-provider-aws=6.46.0

# A copy, so that no lock file for this one build of the provider lands in the module.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r deploy/ec2 deploy/redis "$work"
# The package files the provider under Terraform's name for it, and OpenTofu looks under its own.
mkdir "$work/providers"
cp -rs "$tools"/plugins/registry.terraform.io "$work/providers/registry.opentofu.org"

cd "$work/ec2"
export PATH=$tools/bin:$PATH AWS_EC2_METADATA_DISABLED=true
tofu fmt -check -diff -recursive
tofu init -no-color -input=false -plugin-dir="$work/providers" >/dev/null
tofu validate -no-color
tofu test -no-color
