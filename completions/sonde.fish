# Completion for fish. The program works out the words, from its table of commands.

function __sonde_answer
    set -l words (commandline --current-process --tokenize --cut-at-cursor)
    set -l partial (commandline --current-token --cut-at-cursor)
    set -l program (string replace --regex '^~/' "$HOME/" -- $words[1])
    set -e words[1]
    $program --complete "$partial" $words 2>/dev/null
end

function __sonde_adds --argument-names addition
    set -l answer (__sonde_answer)
    test "$answer[1]" = $addition
end

complete --command sonde --no-files --arguments '(__sonde_answer)[2..]'
complete --command sonde --condition '__sonde_adds files' --force-files
complete --command sonde --condition '__sonde_adds programs' --arguments '(__fish_complete_command)'
