# shellcheck shell=bash disable=SC2034,SC2154
# Of Lean's 3 GB, the image gets the runtime and the library `Init`. The checker is compiled here,
# so that no job has to load the modules of Lean's own elaborator.
lean_version=4.33.0

lean_compile() (
    local tools=$1 name
    mkdir "$tools/checker"
    cd "$tools/checker" || exit
    export PATH=$tools/bin:$PATH LEAN_PATH=.
    for name in Term Audit Main; do
        cp "$recipe_dir/$name.lean" .
        lean -o "$name.olean" -c "$name.c" "$name.lean"
    done
    gcc -O1 -fPIC -I "$tools/include" Term.c Audit.c Main.c -o "$root/opt/lean/pure" \
        -L "$tools/lib/lean" -lleanshared -Wl,--disable-new-dtags,-rpath,/opt/lean/lib
)

configure() {
    local tools=${root%/*}/tools target=$root/opt/lean/lib name
    "$recipes/../scripts/conda.sh" "$tools" "lean4=$lean_version"
    mkdir -p "$target"
    lean_compile "$tools"
    (cd "$tools/lib/lean" && find Init Init.* -type f -not -name '*.ilean' \
        -exec cp --parents -t "$target" libleanshared.so {} +)
    for name in libstdc++.so.6 libgcc_s.so.1 libgmp.so.10 libuv.so.1; do
        cp -L "$tools/lib/$name" "$target"
    done
    rm -rf "$tools"
}

finish() {
    inside /opt/lean/pure recheck
}

version() {
    echo "$lean_version"
}
