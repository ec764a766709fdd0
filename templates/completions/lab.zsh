#compdef lab
# Completions for lab, in zsh. lab itself says what may come next.
_lab() {
    local -a lines described
    local line ret=1
    lines=("${(@f)$(${~words[1]} completions -- "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}" 2>/dev/null)}")
    for line in "${(@)lines[2,-1]}"; do
        described+=("${${line//:/\\:}/$'\t'/:}")
    done
    _describe lab described && ret=0
    compset -P 1 '--*='
    case $lines[1] in
    files) _files && ret=0 ;;
    folders) _path_files -/ && ret=0 ;;
    esac
    return ret
}
if [[ $funcstack[1] == _lab ]]; then
    _lab "$@"
else
    compdef _lab lab
fi
