# Reads the allowlist and then wasm2wat's text, and fails for a module that may not start.
# wasm2wat writes one declaration on a line, and escapes quotes and control characters in names.

function refuse(reason) {
    print reason
    refused = 1
}

NR == FNR {
    if (NF && $1 != "#") {
        name = "\"wasi_snapshot_preview1\" \"" $1 "\""
        sub(/^[^ ]+ */, "")
        allowed[name] = $0
    }
    next
}

$1 == "(type" {
    signature = $0
    sub(/^ *\(type [^ ]+ \(func */, "", signature)
    sub(/\)\)$/, "", signature)
    types[type_count++] = signature
}

$1 == "(import" {
    match($0, /"[^"]*" "[^"]*"/)
    name = substr($0, RSTART, RLENGTH)
    split(substr($0, RSTART + RLENGTH), words, " ")
    if (!(name in allowed))
        refuse("the import " name " is not allowed")
    else if (words[1] != "(func" || types[words[4] + 0] != allowed[name])
        refuse("the import " name " must be a function of the type " allowed[name])
}

$1 == "(export" && $2 == "\"_start\"" && $3 == "(func" { has_start = 1 }

END {
    if (!has_start)
        refuse("the module exports no function \"_start\", so it is not a WASI command")
    exit refused
}
