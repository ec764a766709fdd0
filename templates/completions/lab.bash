# Completions for lab, in bash 3.2 or later. lab itself says what may come next.
# shellcheck shell=bash
_lab() {
    local words=() word paths
    # bash makes three words of --on=cpu.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [ "$word" = = ] || words+=("$word")
    done
    COMPREPLY=()
    {
        read -r paths
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("${word// /\\ }")
        done
    } < <("${1/#\~\//$HOME/}" completions -- "${words[@]}" "$2" 2>/dev/null)
    # bash 3.2 has no compopt, and offers files whenever there is nothing else.
    case $paths in
    none) compopt +o default ;;
    folders) compopt +o default -o dirnames ;;
    esac 2>/dev/null
    return 0
}
complete -o default -F _lab lab
