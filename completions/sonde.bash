# shellcheck shell=bash
# Completion for bash. The program works out the words, from its table of commands.

_sonde() {
    local partial=$2 words=() word addition
    # bash splits --format=json into three words.
    for word in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
        [[ $word == = ]] || words+=("$word")
    done

    COMPREPLY=()
    {
        read -r addition
        while IFS=$'\t' read -r word _; do
            COMPREPLY+=("$word")
        done
    } < <("${1/#\~\//$HOME/}" --complete "$partial" "${words[@]}" 2>/dev/null)

    local action
    case $addition in
    files) action="file" ;;
    programs) action="command" ;;
    *) return 0 ;;
    esac
    # The bash of macOS has no compopt.
    compopt -o filenames 2>/dev/null
    while IFS= read -r word; do
        COMPREPLY+=("$word")
    done < <(compgen -A "$action" -- "$partial")
}

complete -F _sonde sonde
