# Bash completion for typewatch. Commands and flags come from the program's own --help.

# Offers the lines of stdin that begin with what was typed. They are never expanded.
_typewatch_offer() {
    local line
    while IFS= read -r line; do
        if [[ $line == "$cur"* ]]; then COMPREPLY+=("$line"); fi
    done
}

_typewatch_files() {
    compopt -o filenames 2>/dev/null
    _typewatch_offer < <(compgen "$1" -- "$cur")
}

_typewatch_jobs() {
    _typewatch_offer < <(
        echo latest
        "$program" jobs 2>/dev/null | awk '$2 ~ /^[0-9]+-/ { print $1 }'
    )
}

# Prints what stands for a flag's value in the help, such as FILE; nothing for a switch.
_typewatch_placeholder() {
    [[ $1 =~ ^--[a-z-]+$ ]] && sed -n "s/^  $1 \([^ ][^ ]*\).*/\1/p" <<<"$help"
}

# Prints the kinds of handle, which the help of run lists.
_typewatch_kinds() {
    "$program" run --help 2>/dev/null | tr '\n' ' ' |
        sed 's/.*The kinds are \([^.]*\)\..*/\1\n/; s/ and / /' | tr -s ', ' '\n'
}

# Completes the word after the last comma.
_typewatch_kind_list() {
    local kind
    for kind in $(_typewatch_kinds) default all; do
        printf '%s\n' "${cur%"${cur##*,}"}$kind"
    done
}

_typewatch_value() {
    case $1 in
    LIST) _typewatch_offer < <(_typewatch_kind_list) ;;
    KIND | 'KIND|any') _typewatch_offer < <(_typewatch_kinds && [[ $1 != KIND ]] && echo any) ;;
    *'|'*) _typewatch_offer < <(tr '|' '\n' <<<"$1") ;;
    FILE | PATH) _typewatch_files -f ;;
    DIR) _typewatch_files -d ;;
    COMMAND) _typewatch_files -c ;;
    RULE) _typewatch_offer < <(_typewatch_kinds && printf '%s\n' any leak live peak growth findings alerts) ;;
    *) # The help of a flag like --format lists its values.
        _typewatch_offer < <(sed -n "s/^  $2 [^ ]*  *//p" <<<"$help" |
            sed 's/ *([^)]*)//g; s/.*: //; s/ for .*//; s/,\? or /, /' |
            grep -xE '[a-z]+(, [a-z]+)+' | tr -s ', ' '\n')
        ;;
    esac
}

# The job's own command line begins at the first word that is neither a flag nor a flag's value.
_typewatch_job_command() {
    local i
    for ((i = 2; i <= COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --)
            ((i++ < COMP_CWORD)) || return 1
            break
            ;;
        [=:]) ((i++)) ;;
        -*) [[ $(_typewatch_placeholder "${COMP_WORDS[i]}") && ${COMP_WORDS[i + 1]-} != = ]] && ((i++)) ;;
        *) break ;;
        esac
    done
    ((i <= COMP_CWORD)) || return 1
    if declare -F _command_offset >/dev/null; then
        _command_offset "$i"
    elif ((i == COMP_CWORD)); then
        _typewatch_files -c
    else
        _typewatch_files -f
    fi
    return 0
}

_typewatch() {
    local program=${1/#\~\//$HOME/} cur=$2 flag=$3 command=${COMP_WORDS[1]-} help placeholder
    COMPREPLY=()
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        _typewatch_offer < <(
            "$program" --help 2>/dev/null | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'
            printf '%s\n' --help --version
        )
        return
    fi
    help=$("$program" "$command" --help 2>/dev/null) || return
    if [[ $command == run ]] && _typewatch_job_command; then return; fi

    # Bash splits --flag=value into three words.
    [[ $flag == = ]] && flag=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $cur == = ]] && cur=
    placeholder=$(_typewatch_placeholder "$flag")
    if [[ $placeholder ]]; then
        _typewatch_value "$placeholder" "$flag"
    elif [[ $cur == -* ]]; then
        _typewatch_offer < <(sed -n 's/^  \(--[a-z-]*\) .*/\1/p; $a--help' <<<"$help")
    else
        local usage=${help%%$'\n'*}
        [[ $usage =~ JOB|BEFORE ]] && _typewatch_jobs
        [[ $usage =~ FILE|BEFORE|PROGRAM ]] && _typewatch_files -f
    fi
    return 0
}

complete -F _typewatch typewatch
