# shellcheck shell=bash disable=SC2034,SC2154
packages=(python3 tzdata-legacy)
omit=(debconf dpkg media-types)

# The image is read-only, so imports need not compare bytecode with its source.
precompile() {
    inside python3 -m compileall -q -f --invalidation-mode unchecked-hash "$@"
}

configure() {
    ln -s python3 "$root/usr/bin/python"
    rm "$root"/usr/lib/python3.*/sitecustomize.py # Only looks for a crash reporter, at every start.
    precompile /usr/lib/python3.13
}

finish() {
    local hook=/usr/lib/python3.13/sitecustomize.py
    mv "$root/opt/stockade/sitecustomize.py" "$root$hook"
    precompile /opt/stockade "$hook"
}

version() {
    inside python3 -c 'import platform; print(platform.python_version())'
}
