# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for all commands. It is installed under each one's name, and serves that one.
# The options come from the command itself.

_starling_launcher() {
    local current=${COMP_WORDS[COMP_CWORD]} name form option i
    local objects='package numa l3cache l2cache l1cache core hwthread'
    local -a pending=() how=()
    local -A forms=()
    while read -r name form; do
        forms[${name/#--/-}]=$form
        how+=("$name")
    done < <("${COMP_WORDS[0]}" --help=words 2>/dev/null)

    # Find out what the current word is: an option, its value, a program or an argument.
    local in_program=
    for ((i = 1; i < COMP_CWORD; i++)); do
        name=${COMP_WORDS[i]}
        if [[ $name == = ]]; then
            continue
        elif ((${#pending[@]})); then
            pending=("${pending[@]:1}")
        elif [[ $name == : ]]; then
            in_program=
        elif [[ $name == -* && ! $in_program ]]; then
            option=${name/#--/-}
            read -ra pending <<<"${forms[$option]-}"
        else
            in_program=yes
        fi
    done

    case ${pending[0]-}:${option-} in
    FILE:*) how=(-f) ;;
    DIR:*) how=(-d) ;;
    HOSTS:*) how=(-A hostname) ;;
    NAME\[*) how=(-e) ;;
    POLICY:-map*) how=(-W "slot node ppr seq $objects") ;;
    POLICY:-rank*) how=(-W "slot node fill span $objects") ;;
    POLICY:-bind*) how=(-W "none $objects") ;;
    :*)
        if [[ $in_program ]]; then
            how=(-f)
        elif [[ $current == -* ]]; then
            how=(-W "${how[*]}")
        else
            how=(-c)
        fi ;;
    *) how=(-W '') ;;
    esac
    mapfile -t COMPREPLY < <(compgen "${how[@]}" -- "${current#=}")
}

# _starling_offer WORDS: completes from the words. Bash splits --showme:link at its colon.
_starling_offer() {
    local word=${COMP_LINE:0:COMP_POINT}
    word=${word##*[[:space:]]}
    mapfile -t COMPREPLY < <(compgen -W "$1" -- "$word")
    [[ $word != *:* || $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#*:}")
}

# _starling_listed PATTERN HELP-OPTION: what matches in the left column of the command's help.
_starling_listed() {
    "${COMP_WORDS[0]}" "$2" 2>/dev/null | sed -nE 's/^ {2,6}([^ ]+( [^ ]+)*).*/\1/p' |
        grep -oE -- "$1"
}

# All else is left to the shell's own completion of files.
_starling_wrapper() {
    COMPREPLY=()
    [[ ${COMP_LINE:0:COMP_POINT} != *\ --*([a-z:_-]) ]] ||
        _starling_offer "$(_starling_listed '--[a-z:_-]+' --showme:help)"
}

_starling_tool() {
    case $2:$3 in
    -*) _starling_offer "$(_starling_listed '--[a-z-]+' --help)" ;;
    *:--param) _starling_offer "all $("$1" --parsable | sed -nE 's/^framework:([^:]+):.*/\1/p')" ;;
    *:--path) _starling_offer "all $("$1" --parsable | sed -nE 's/^path:([^:]+):.*/\1/p')" ;;
    *:signal) _starling_offer "$(compgen -A signal SIG | cut -c 4-)" ;;
    *) _starling_offer "$(_starling_listed '^[a-z]+' --help)" ;;
    esac
}

_starling_register() {
    case ${1%.*} in
    mpirun | mpiexec | orterun | orte-submit | orte-dvm)
        complete -o filenames -F _starling_launcher "$1" ;;
    mpi*) complete -o default -F _starling_wrapper "$1" ;;
    *) complete -F _starling_tool "$1" ;;
    esac
}
_starling_register "${BASH_SOURCE[0]##*/}"
