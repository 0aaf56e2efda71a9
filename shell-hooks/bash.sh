# shellcheck shell=bash
# Tells nexus where bash's prompts and commands begin and end. docs/shells.md describes the marks.
# Safe to source twice. It starts no process.

# The user's aliases must not get into these functions, and `set -a` must not export them. The end of the file undoes this.
if [[ $- == *a* ]]; then \builtin set +a && __nexus_exported_all=yes; fi
if \builtin shopt -q expand_aliases; then __nexus_had_aliases=yes; fi
\builtin shopt -u expand_aliases

# Marks go where the prompt goes, and `set -x` has nothing to show. On a line of its own, bash-preexec knows the call
# for a prompt command.
__nexus_hook=$'{\n__nexus_prompt\n} >&2 2>/dev/null'

# Ends the prompt variable $1 with the mark $3, by way of the variable $2. A prompt holds only that variable's name,
# so that an exported prompt shows nothing of it in another shell. Without promptvars, it holds the mark between $4 and $5.
__nexus_mark() {
  local prompt=${!1-} by_name="\${$2-}" by_value=${4-}$3${5-} mark=$3
  # These two tell the line editor that the mark takes no room. With no line editor they would be printed.
  [[ -n ${4-} && (-o emacs || -o vi) ]] && mark=$'\001'$3$'\002'
  builtin printf -v "$2" %s "$mark"
  # A terminal's script wraps the prompt in marks of its own whenever it has changed. If ours then moved to the end
  # again, the prompt would grow for ever.
  local after=${prompt##*"$by_name"}
  if [[ $after != "$prompt" && $after == '\['*'\]' && -z ${after#*'\]'} ]] && builtin shopt -q promptvars; then
    return 0
  fi
  prompt=${prompt//"$by_name"/}
  prompt=${prompt//"$by_value"/}
  builtin shopt -q promptvars || by_name=$by_value
  # VS Code and iTerm2 see such a change by a copy. Ours must not count as one.
  local copy
  for copy in "__vsc_custom_$1" "ITERM_PREV_$1"; do
    [[ -z ${!copy-} || ${!copy} != "${!1-}" ]] || builtin printf -v "$copy" %s "$prompt$by_name"
  done
  builtin printf -v "$1" %s "$prompt$by_name"
}

# Runs after every other prompt command, since those may rewrite PS1. bash-preexec must keep the very last place.
__nexus_go_last() {
  local each others=() last=()
  for each in "${PROMPT_COMMAND[@]}"; do
    case $each in
      "$__nexus_hook") ;;
      __bp_interactive_mode*) last=("$each") ;;
      *) others+=("$each") ;;
    esac
  done
  # Element 0 stays the user's, so that `PROMPT_COMMAND=x` replaces only their part.
  PROMPT_COMMAND=("${others[0]-}" "${others[@]:1}" "$__nexus_hook" "${last[@]}")
}

__nexus_quirk() {
  builtin printf '\e]133;Q;nexus=@NONCE@;%s;%s\a' "$$" "$1"
}

# Most prompts find all as the last one left it. bash copies a function at each call, so this one stays short.
__nexus_prompt() {
  case ${PS0-}${PS1-}${PS2-}${PWD-}$SHELLOPTS${BASHOPTS-}${PROMPT_COMMAND[*]-}${BLE_ATTACHED-} in
    "${__nexus_settled-}") builtin printf '\e]133;D;nexus=@NONCE@;%s;%s;%s\a' "$$" "$?" "${PWD-}" ;;
    *) __nexus_changed_prompt ;;
  esac
}

__nexus_changed_prompt() {
  local status=${__nexus_status:-$?} folder=${PWD-} options=$-
  builtin set +a
  builtin unset NEXUS_STARTING
  if [[ $folder == *[%[:cntrl:]]* ]]; then
    folder=${folder//\%/%25} folder=${folder//$'\a'/%07} folder=${folder//$'\n'/%0A} folder=${folder//$'\e'/%1B}
  fi
  builtin printf '\e]133;D;nexus=@NONCE@;%s;%s;%s\a' "$$" "$status" "$folder"
  if [[ ${PS0-}${PS1-}${PS2-}$SHELLOPTS != "${__nexus_marked-none}" ]] || ! builtin shopt -q promptvars; then
    # bash has had PS0 since 4.4.
    __nexus_unmarked=yes
    if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404)); then
      __nexus_mark PS0 __nexus_command $'\e]133;C;nexus=@NONCE@;'$$$';\a' && __nexus_unmarked=
    fi
    __nexus_mark PS1 __nexus_primary $'\e]133;B;nexus=@NONCE@;'$$$';primary\a' '\[' '\]' || :
    __nexus_mark PS2 __nexus_more $'\e]133;B;nexus=@NONCE@;'$$$';more\a' '\[' '\]' || :
    __nexus_marked=${PS0-}${PS1-}${PS2-}$SHELLOPTS
  fi
  [[ -z $__nexus_unmarked ]] || __nexus_quirk no_start_mark
  [[ -z ${BLE_ATTACHED-} ]] || __nexus_quirk line_feed_runs_lines
  [[ -n ${__nexus_status-} || ${PROMPT_COMMAND[*]: -1} == "$__nexus_hook" ]] || __nexus_go_last
  # bash-preexec installs itself during the first prompt, before this, and must still expect the user's command.
  [[ -z ${__bp_preexec_interactive_mode+set} ]] || __bp_preexec_interactive_mode=on
  # A shell that needs any of the above at every prompt never settles.
  __nexus_settled=
  if [[ -z $__nexus_unmarked${BLE_ATTACHED-}${__nexus_status-}${__bp_preexec_interactive_mode+set} && $folder == "${PWD-}" ]]; then
    __nexus_settled=${PS0-}${PS1-}${PS2-}${PWD-}$SHELLOPTS${BASHOPTS-}${PROMPT_COMMAND[*]-}
  fi
  [[ $options != *a* ]] || builtin set -a
  return 0
}

__nexus_keep_status() {
  __nexus_status=$?
  builtin export -n __nexus_status
  return "$__nexus_status"
}

# A read-only PROMPT_COMMAND leaves the shell without hooks.
if builtin printf -v PROMPT_COMMAND %s "${PROMPT_COMMAND-}" 2>/dev/null; then
  if ((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 501)); then
    __nexus_go_last
  elif [[ ${PROMPT_COMMAND[0]} != *__nexus_hook* ]]; then
    # Before 5.1 it is one string, which `export` hands to shells that lack these functions.
    # shellcheck disable=SC2034
    __nexus_first=__nexus_keep_status
    PROMPT_COMMAND[0]="\${__nexus_first-} && :"$'\n'"${PROMPT_COMMAND[0]}"$'\n'"\\eval \"\${__nexus_hook-}\""
  fi
fi

{
  [[ -z ${__nexus_had_aliases-} ]] || builtin shopt -s expand_aliases
  [[ -z ${__nexus_exported_all-} ]] || builtin set -a
  builtin unset __nexus_had_aliases __nexus_exported_all
}
