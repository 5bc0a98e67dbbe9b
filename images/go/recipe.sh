# shellcheck shell=bash disable=SC2034,SC2154
packages=(golang-go)

# The flags that shape the cache's keys must be those of harness/compile.sh.
configure() {
    find "$root"/usr/share/go-*/ \( -name testdata -o -name '*_test.go' \) -prune -exec rm -r {} +
    rm -rf "$root"/usr/share/go-*/{api,test,src/cmd}
    inside XDG_CONFIG_HOME=/opt/stockade/config go telemetry off
    inside XDG_CONFIG_HOME=/opt/stockade/config GOCACHE=/opt/stockade/cache CGO_ENABLED=0 \
        go build -gcflags=all=-dwarf=false std
    # Go fails if it cannot note when it last trimmed the cache; harness/compile.sh writes this.
    ln -sf /tmp/go-trim.txt "$root/opt/stockade/cache/trim.txt"
}

# Lists where the cache holds each package, for the compiler and the linker alone. Only the linker
# may see the internal ones.
finish() {
    inside XDG_CONFIG_HOME=/opt/stockade/config GOCACHE=/opt/stockade/cache CGO_ENABLED=0 \
        GODEBUG=goindex=0 go list -gcflags=all=-dwarf=false -export \
        -f '{{if .Export}}packagefile {{.ImportPath}}={{.Export}}{{end}}' std \
        >"$root/opt/stockade/link.cfg"
    grep -vE '^packagefile ([^=]*/)?(internal|vendor)[/=]' "$root/opt/stockade/link.cfg" \
        >"$root/opt/stockade/compile.cfg"
}

version() {
    inside sed -n '1s/^go//p' /usr/lib/go/VERSION
}
