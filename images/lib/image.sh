# shellcheck shell=bash disable=SC2154
# An image is a language's layer, hard-linked, plus its harness files and its description.
# This file is part of every image's key.

image_is_current() {
    [[ -f $store/$1/recipe.key && $(<"$store/$1/recipe.key") == "$(recipe_image_key "$1")" ]]
}

# Adds what one recipe of the chain contributes to the finished image.
image_add_harness() {
    recipe_load "$1"
    if [[ -d $recipe_dir/harness ]]; then
        tar -C "$recipe_dir/harness" --exclude=__pycache__ --exclude=node_modules -c . |
            tar -C "$root/opt/stockade" --no-same-owner --no-same-permissions -x
    fi
    finish
}

image_list_packages() {
    awk '$1 == "Package:" { name = $2 } $1 == "Version:" { print name, $2 }' "$1"/status/*
    [[ -f $recipe_dir/package-lock.json ]] || return 0
    perl -MJSON::PP -0777 -ne 'my $all = decode_json($_)->{packages};
        print "npm:", s{.*node_modules/}{}r, " $all->{$_}{version}\n"
            for grep $_, sort keys %$all' \
        "$recipe_dir/package-lock.json"
}

image_build() {
    local id=$1 work=$2 root=$2/rootfs layer name number digest
    recipe_image_key "$id" >"$work/recipe.key"
    layer=$(layer_path "$id")
    cp -al "$layer/rootfs" "$work"
    for name in $(recipe_chain "$id"); do
        image_add_harness "$name"
        basename "$(layer_path "$name")" >>"$work/layers.txt"
    done
    number=$(version)
    [[ $number =~ ^[0-9A-Za-z.+~_-]{1,40}$ ]] ||
        die "the version function of $id printed ${number@Q}, not a version such as 1.2.3"
    cat "$recipes/$id/language.yaml" >"$work/language.yaml"
    image_list_packages "$layer" >"$work/packages.txt"
    layer_seal "$layer" >/dev/null
    digest=$(digest_of "$work")
    printf '{"format":1,"digest":"%s","version":"%s"}\n' "$digest" "$number" >"$work/image.json"
    erofs_pack "$work"
}
