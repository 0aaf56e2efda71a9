#compdef PROGRAMS

_nexus_complete() {
  local -a lines offers
  local line
  lines=("${(@f)$(command nexus complete -- "$service" "${(@Q)words[2,CURRENT-1]}" "$PREFIX" 2>/dev/null)}")
  if [[ $lines[1] == files ]]; then
    compset -P 1 '--*='
    _files
    return
  fi
  for line in "${(@)lines[2,-1]}"; do
    # _describe parts a word from its description at the first bare colon.
    offers+=("${${${line%%$'\t'*}//:/\\:}}${${line#*$'\t'}:+:${line#*$'\t'}}")
  done
  _describe nexus offers
}

if (( ${+compstate} )); then
  # This file is autoloaded, and Tab has been pressed.
  _nexus_complete "$@"
else
  (( ${+functions[compdef]} )) || { autoload -Uz compinit && compinit -i }
  compdef _nexus_complete PROGRAMS
fi
