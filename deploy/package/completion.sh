# shellcheck shell=bash
# Completes stockade's commands, options and settings from its own help. Zsh can load it after
# `autoload bashcompinit; bashcompinit`.

_stockade_section() {
    "${@:2}" --help 2>/dev/null | sed -n "/^$1:/,/^\$/p"
}

_stockade() {
    local path=("${COMP_WORDS[0]}") typed=${COMP_WORDS[COMP_CWORD]} word choices
    choices=$(_stockade_section commands "${path[@]}" | sed -nE 's/^  ([a-z]+).*/\1/p')
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $'\n'$choices$'\n' == *$'\n'"$word"$'\n'* && -n $word ]] || continue
        path+=("$word")
        choices=$(_stockade_section commands "${path[@]}" | sed -nE 's/^  ([a-z]+).*/\1/p')
    done
    if [[ ${COMP_WORDS[COMP_CWORD - 1]} == --set ]]; then
        choices=$("${path[0]}" config 2>/dev/null | sed -nE 's/^([a-z_.0-9]+) =.*/\1=/p')
        compopt -o nospace 2>/dev/null
    elif [[ $typed == -* ]]; then
        choices=$(_stockade_section options "${path[@]}" | sed -nE 's/^  (-., )?(--[a-z0-9-]+).*/\2/p')
    fi
    # shellcheck disable=SC2207 # The choices are plain words.
    COMPREPLY=($(compgen -W "$choices" -- "$typed"))
}

complete -o default -F _stockade stockade
