# Completions for lab, in fish. lab itself says what may come next.
function __lab_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -l program (string replace -r '^~/' $HOME/ -- $words[1])
    set -e words[1]
    set -l lines ($program completions -- $words "$typed" 2>/dev/null)
    set -l paths $lines[1]
    set -e lines[1]
    string join \n -- $lines
    set -l option (string match -r -- '^--[^=]*=' "$typed")
    set -l path (string replace -r -- '^--[^=]*=' '' "$typed")
    switch "$paths"
        case files
            string join \n -- "$option"(__fish_complete_path "$path")
        case folders
            string join \n -- "$option"(__fish_complete_directories "$path" '')
    end
end
complete -c lab -f -a '(__lab_complete)'
