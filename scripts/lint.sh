#!/usr/bin/env bash
# Runs each language's formatter, linter and type checker on the named files, or on all of them.
# usage: lint.sh [FILE...]
set -uo pipefail
cd "$(dirname "$0")/.." || exit

if (($#)); then
    mapfile -t files < <(git ls-files --cached --others --exclude-standard -- "$@")
else
    mapfile -t files < <(git ls-files --cached --others --exclude-standard)
fi
tools=scripts/linters/node_modules
failures=()

# check NAME WANTED UNWANTED COMMAND...: runs COMMAND on the files that match only the first pattern.
check() {
    local name=$1 wanted=$2 unwanted=$3 chosen=() file
    shift 3
    for file in "${files[@]}"; do
        if [[ -f $file && $file =~ $wanted && ! $file =~ $unwanted ]]; then
            chosen+=("$file")
        fi
    done
    ((${#chosen[@]})) || return 0
    echo "$name: ${#chosen[@]} files"
    "$@" "${chosen[@]}" || failures+=("$name")
}

tidy() {
    local flags=$1
    shift
    # shellcheck disable=SC2086 # flags holds several words
    printf '%s\n' "$@" | xargs -P "$(nproc)" -I{} clang-tidy --quiet {} -- $flags \
        -Xclang -analyzer-config -Xclang max-nodes=20000 2>&1 | sed '/ warnings\? generated\.$/d'
}

lua() {
    rm -rf build/lua && python3 scripts/generate.py lua build/lua "$@" &&
        luacheck --quiet --no-color build/lua
}

# Files in different folders may share a name, so each folder is checked alone.
python_types() {
    local folder result=0 file together
    while read -r folder; do
        together=()
        for file in "$@"; do
            [[ ${file%/*} != "$folder" ]] || together+=("$file")
        done
        MYPYPATH=tests/e2e mypy --no-error-summary --follow-imports=silent --allow-untyped-calls \
            "${together[@]}" || result=1
    done < <(dirname "$@" | sort -u)
    return "$result"
}

node_tool() {
    if [[ ! -d $tools || scripts/linters/package-lock.json -nt $tools ]]; then
        npm ci --prefix scripts/linters --ignore-scripts --no-audit --no-fund --silent || return
    fi
    "$tools/.bin/$1" "${@:2}"
}

# Programs that are meant not to compile, and data that only looks like code.
broken='compile_error|/corpus/|/fixtures/'
# Those, and what is not our source: tests, and the programs that stand for a user's.
untyped="$broken|^tests/|^examples/|/probes/"
strictly=(--noEmit --strict --allowJs --checkJs --skipLibCheck --target es2023 --baseUrl "$tools")

check clang-format '\.(c|h|cpp)$' "$broken" clang-format --dry-run --Werror
check shellcheck '\.sh$|^\.ci/run$|^deploy/package/p(ostinst|rerm|ostrm)$' "$broken" shellcheck --external-sources
check flake8 '\.py$' "$broken" flake8
check mypy '\.py$' "$untyped" python_types
check luacheck '\.lua$' '/lib/' lua
check eslint '\.([cm]?js|ts)$' "$broken" node_tool eslint --config scripts/linters/eslint.config.mjs
check tsc '\.([cm]?js|ts)$' "$untyped|^scripts/linters/|^broker/assets/" node_tool tsc \
    "${strictly[@]}" --module node16 --typeRoots "$tools/@types" --types node
check tsc-browser '^broker/assets/.*\.js$' "$broken" node_tool tsc "${strictly[@]}" \
    --module es2022 --moduleResolution bundler --moduleDetection force \
    --lib es2023,dom,dom.iterable --typeRoots "$tools/none"
REDOCLY_TELEMETRY=off REDOCLY_SUPPRESS_UPDATE_NOTICE=true check openapi '/openapi\.yaml$' "$broken" \
    node_tool redocly lint --config scripts/linters/redocly.yaml --format stylish
check checkstyle '\.java$' "$broken" checkstyle -c scripts/linters/checkstyle.xml
check javac '\.java$' "$untyped" javac -Xlint:all -Werror -d build/java
check clang-tidy '\.c$' "$broken" tidy '-std=c11 -D_GNU_SOURCE -I.'
check clang-tidy '\.cpp$' "$broken" tidy -std=c++17

if ((${#failures[@]})); then
    echo "lint failed: ${failures[*]}"
    exit 1
fi
echo "lint passed"
