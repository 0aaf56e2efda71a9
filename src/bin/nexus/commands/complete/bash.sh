# shellcheck shell=bash
_nexus_complete() {
  # bash splits words at : = and @, which names and options hold. Join those that no blank parts.
  local rest=${COMP_LINE:0:COMP_POINT} words=() last=-1 piece
  for piece in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if ((last < 0)) || [[ $rest == [[:space:]]* ]]; then
      last=$((last + 1))
      words[last]=
      rest=${rest#"${rest%%[![:space:]]*}"}
    fi
    words[last]+=${rest:0:${#piece}}
    rest=${rest:${#piece}}
  done

  # bash replaces only $2, the end of the word.
  local kept=${words[last]%"$2"} kind word
  kept=${kept//[\"\'\\]/}
  COMPREPLY=()
  {
    read -r kind || return 0
    while IFS=$'\t' read -r word _; do
      COMPREPLY+=("${word#"$kept"}")
    done
  } < <(command nexus complete -- "${words[@]}" 2>/dev/null)
  if [[ $kind == words ]]; then
    # bash 3 has no compopt, and offers files whenever there is nothing else.
    compopt +o default 2>/dev/null
  fi
  return 0
}
complete -o default -F _nexus_complete PROGRAMS
