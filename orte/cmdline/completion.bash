# SPDX-License-Identifier: BSD-3-Clause
# shellcheck shell=bash
# Completion for mpirun, orte-submit and orte-dvm. The options come from the command itself.

_starling_mpirun() {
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

complete -o filenames -F _starling_mpirun mpirun mpiexec orterun orte-submit orte-dvm
