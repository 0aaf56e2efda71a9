# shellcheck shell=bash
# Tells nexus where bash's prompts and commands begin and end. docs/shells.md describes the marks.
# Safe to source twice. It starts no process.

__nexus_primary=$'\e]133;B;nexus=@NONCE@;'$$$';primary\a'
__nexus_more=$'\e]133;B;nexus=@NONCE@;'$$$';more\a'
__nexus_command=$'\e]133;C;nexus=@NONCE@;'$$$';\a'
# Marks go where the prompt goes, and `set -x` has nothing to show. On a line of its own, bash-preexec knows the call
# for a prompt command.
__nexus_hook=$'{\n__nexus_prompt\n} >&2 2>/dev/null'

# Ends the prompt variable $1 with the mark in the variable $2, between $3 and $4. A prompt holds the mark's name
# and not its value, so that an exported prompt prints no mark in another shell.
__nexus_mark() {
  local prompt=${!1-} mark="\${$2-}"
  prompt=${prompt//"$3$mark$4"/}
  prompt=${prompt//"$3${!2}$4"/}
  builtin shopt -q promptvars || mark=${!2}
  builtin printf -v "$1" %s "$prompt$3$mark$4" || :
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

__nexus_prompt() {
  local status=${__nexus_status:-$?} folder=${PWD-}
  builtin unset NEXUS_STARTING
  if [[ $folder == *[%[:cntrl:]]* ]]; then
    folder=${folder//\%/%25} folder=${folder//$'\a'/%07} folder=${folder//$'\n'/%0A} folder=${folder//$'\e'/%1B}
  fi
  builtin printf '\e]133;D;nexus=@NONCE@;%s;%s;%s\a' "$$" "$status" "$folder"
  if [[ ${PS0-}${PS1-}${PS2-} != "${__nexus_marked-none}" ]] || ! builtin shopt -q promptvars; then
    __nexus_mark PS0 __nexus_command '' ''
    __nexus_mark PS1 __nexus_primary '\[' '\]'
    __nexus_mark PS2 __nexus_more '\[' '\]'
    __nexus_marked=${PS0-}${PS1-}${PS2-}
  fi
  [[ -n ${__nexus_status-} || ${PROMPT_COMMAND[*]: -1} == "$__nexus_hook" ]] || __nexus_go_last
  # bash-preexec installs itself during the first prompt, before this, and must still expect the user's command.
  [[ -z ${__bp_preexec_interactive_mode+set} ]] || __bp_preexec_interactive_mode=on
  return 0
}

__nexus_keep_status() {
  __nexus_status=$?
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
    PROMPT_COMMAND[0]="\${__nexus_first-}"$'\n'"${PROMPT_COMMAND[0]}"$'\n'"eval \"\${__nexus_hook-}\""
  fi
fi
