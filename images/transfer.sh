#!/usr/bin/env bash
# Moves an image between machines as one .tar.gz file. `stockade image` calls this.
# usage: transfer.sh export ID FILE | transfer.sh import FILE [DIGEST]
set -euo pipefail
shopt -s inherit_errexit nullglob
export LC_ALL=C PATH=$PATH:/usr/sbin:/sbin
umask 022

recipes=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
store=$(realpath -m "${STOCKADE_IMAGES:-/var/cache/stockade/images}")
members=(image.json language.yaml packages.txt rootfs)
most_bytes=$((16 << 30))

# shellcheck source=images/lib/store.sh
source "$recipes/lib/store.sh"
# shellcheck source=images/lib/digest.sh
source "$recipes/lib/digest.sh"
# shellcheck source=images/lib/erofs.sh
source "$recipes/lib/erofs.sh"

refuse() {
    echo "stockade: $*" >&2
    exit 2
}

stated_digest() {
    head -c 65536 "$1/image.json" | grep -oE '"digest" *: *"sha256:[0-9a-f]{64}"' | cut -d '"' -f 4
}

export_image() {
    local id=$1 file=$2 digest
    [[ $id =~ ^[a-z][a-z0-9_-]{0,31}$ && -f $store/$id/image.json ]] ||
        refuse "${store@Q} has no image ${id@Q}"
    [[ ! -e $file && ! -L $file ]] || refuse "${file@Q} is there already"
    digest=$(digest_of "$store/$id")
    [[ $digest == "$(stated_digest "$store/$id")" ]] ||
        refuse "the image $id has changed since it was built, or an earlier version built it." \
            "Run: sudo stockade image build $id"
    scratch=$(mktemp -- "$file.XXXXXX" 2>/dev/null) || refuse "cannot write beside ${file@Q}"
    # Status 1 says that a file's inode changed, as it does when another build links to it.
    { tar --create --numeric-owner --sort=name --warning=no-file-changed -C "$store/$id" \
        "${members[@]}" || (($? == 1)); } | gzip -1 >"$scratch"
    chmod 644 -- "$scratch"
    mv --no-clobber -T -- "$scratch" "$file"
    [[ ! -e $scratch ]] || refuse "${file@Q} is there already"
    echo "$id $digest"
}

# Into an empty folder GNU tar writes nothing outside it, whatever the names and links.
unpack() {
    local file=$1 folder=$2 name
    [[ -f $file && -r $file ]] || refuse "cannot read the file ${file@Q}"
    gzip -dcf <"$file" | head -c "$most_bytes" |
        tar --extract --numeric-owner --same-permissions -C "$folder" "${members[@]}" ||
        refuse "${file@Q} is not a whole image of at most 16 GiB from \`stockade image export\`"
    chmod 755 "$folder"
    for name in "${members[@]}"; do
        [[ $(stat -c %F "$folder/$name") == "$([[ $name == rootfs ]] && echo directory ||
            echo regular file)" ]] || refuse "the archive's $name is empty or of the wrong type"
    done
    name=$(find "$folder" -not -type l \( -not -type f,d -o -perm /6022 -o -not -uid 0 \) \
        -printf %P -quit)
    [[ -z $name ]] || refuse "${name@Q} in the archive is a device, a pipe, setuid, or not root's alone"
    (($(du --summarize --bytes "$folder" | cut -f 1) <= most_bytes)) ||
        refuse "the image is larger than 16 GiB"
}

# One image that a worker cannot load keeps it from starting, so Stockade's own reader tries it first.
check_loads() {
    local trial=$scratch/trial folder=$1 id=$2 why
    mkdir "$trial"
    ln -s "$folder" "$trial/$id"
    why=$("${STOCKADE_BINARY:-stockade}" image list --set "worker.images=$trial" \
        --set "worker.languages=$id" 2>&1) ||
        refuse "this version cannot use the image: ${why#*needs building again: }. Nothing was imported"
}

import_image() {
    local file=$1 wanted=${2-} folder digest id
    ((EUID == 0)) || refuse "importing an image needs root. Run the same command with sudo"
    store_open
    # Nobody else can reach what is unpacked until it has been checked.
    scratch=$(mktemp -d "$cache/work/import.XXXXXX")
    folder=$scratch/image
    mkdir "$folder"
    unpack "$file" "$folder"
    grep -qE '"format" *: *1\b' "$folder/image.json" ||
        refuse "the image is damaged, or of a newer format than this version reads"
    digest=$(digest_of "$folder")
    [[ $digest == "$(stated_digest "$folder")" ]] ||
        refuse "the image's content does not match its digest. Nothing was imported"
    [[ -z $wanted || $digest == "$wanted" ]] ||
        refuse "the image's digest is $digest, not ${wanted@Q}. Nothing was imported"
    id=$(sed -nE "s/^(\xEF\xBB\xBF)?id: *[\"']?([a-z][a-z0-9_-]{0,31})[\"']?\s*(#.*)?\$/\2/p" \
        "$folder/language.yaml")
    [[ $id =~ ^[a-z0-9_-]+$ ]] || refuse "the image's language.yaml has no id"
    check_loads "$folder" "$id"
    erofs_pack "$folder"
    exec 9>"$cache/locks/$id"
    flock 9
    store_publish "$folder" "$store/$id"
    store_prune
    echo "$id $digest"
}

scratch=
trap '[[ -z $scratch ]] || rm -rf --one-file-system -- "$scratch"' EXIT
case ${1-}:$# in
export:3) export_image "$2" "$3" ;;
import:[23]) import_image "${@:2}" ;;
*) refuse "usage: transfer.sh export ID FILE | transfer.sh import FILE [DIGEST]" ;;
esac
