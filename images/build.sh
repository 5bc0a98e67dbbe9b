#!/usr/bin/env bash
# Builds language images. docs/languages.md describes recipes, layers and the result.
set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
umask 022

recipes=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
store=$(realpath -m "${STOCKADE_IMAGES:-/var/cache/stockade/images}")

# shellcheck source=images/lib/recipe.sh
source "$recipes/lib/recipe.sh"
# shellcheck source=images/lib/host.sh
source "$recipes/lib/host.sh"
# shellcheck source=images/lib/store.sh
source "$recipes/lib/store.sh"
# shellcheck source=images/lib/layer.sh
source "$recipes/lib/layer.sh"
# shellcheck source=images/lib/digest.sh
source "$recipes/lib/digest.sh"
# shellcheck source=images/lib/erofs.sh
source "$recipes/lib/erofs.sh"
# shellcheck source=images/lib/image.sh
source "$recipes/lib/image.sh"

usage() {
    cat <<END
Usage: images/build.sh [ID...]

Builds the named language images, or all that are not optional. Building needs root.

  Languages        $(recipe_languages | xargs)
  STOCKADE_IMAGES  where images go (default /var/cache/stockade/images)
  STOCKADE_MIRROR  the Debian mirror (default: the one that apt uses here)
END
}

# Builds one image and the layers below it. Runs as a process of its own, beside others.
build_one() {
    local id=$1 name started=$SECONDS
    for name in $(recipe_chain "$id"); do
        store_produce "$name" "$(layer_path "$name")" layer_is_built layer_build
    done
    store_produce "$id" "$store/$id" image_is_current image_build
    echo "images: $id is ready ($((SECONDS - started)) s)"
}

build_all() {
    local id name
    host_require_root
    for id in "$@"; do
        for name in $(recipe_chain "$id"); do
            layer_is_built "$name" || host_require_tools "$name"
        done
    done
    echo "images: building $* in $store"
    store_open
    printf '%s\n' "$@" | xargs -n 1 -P "$(nproc)" bash "$recipes/build.sh" --one ||
        die "not every image was built; those that failed are left as they were"
    store_prune
}

# The worker looks for `images` beside its executable. An installed one has that link already.
link_store() {
    local build=${recipes%/*}/build
    [[ ${recipes##*/} == images ]] || return 0
    [[ $store != "$(realpath -m "$build/images")" ]] || return 0
    if [[ ! -d $build ]]; then
        mkdir -p "$build"
        chown --reference="${recipes%/*}" "$build" # So that `make` works without root.
    fi
    ln -sfn "$store" "$build/images.$$"
    mv -T "$build/images.$$" "$build/images"
}

main() {
    local id ids=("$@") stale=()
    case ${1-} in
    -h | --help)
        usage
        return
        ;;
    --one)
        build_one "$2"
        return
        ;;
    '') mapfile -t ids < <(recipe_default_languages) ;;
    esac
    for id in "${ids[@]}"; do
        recipe_is_language "$id" ||
            die "there is no language ${id@Q}; choose from: $(recipe_languages | xargs)"
        recipe_check "$id"
        image_is_current "$id" || stale+=("$id")
    done
    ((${#stale[@]} == 0)) || build_all "${stale[@]}"
    link_store
}

main "$@"
