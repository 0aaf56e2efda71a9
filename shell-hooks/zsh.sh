# Tells nexus where zsh's prompts and commands begin and end. docs/shells.md describes the marks.
# Safe to source twice. It starts no process and leaves the prompt alone.

# The user's aliases must not get into these functions. A global one can replace any word that is not quoted.
if [[ -o 'aliases' ]]; then __nexus_had_aliases='yes'; fi
'builtin' 'unsetopt' 'aliases'

# Prints mark $1 with the fields $2, for a caller that has set zsh's default options. It goes straight to the terminal,
# since standard output may be a file: powerlevel10k's instant prompt makes it one.
function __nexus_mark {
  [[ $2 != *[%$'\a\n\e']* ]] || argv[2]=${${${${2//\%/%25}//$'\a'/%07}//$'\n'/%0A}//$'\e'/%1B}
  builtin print -rn -- $'\e]133;'"$1;nexus=@NONCE@;$$;$2"$'\a' 2>/dev/null >$TTY || return 0
}

function __nexus_precmd {
  local -i code=$?
  builtin emulate -L zsh -o no_xtrace
  __nexus_mark D "$code;$PWD"
  [[ -n $__nexus_editing && $preexec_functions[-1] == __nexus_preexec ]] || __nexus_add_hooks
  __nexus_editing=
}

# Runs once the user's files have, and again if one of these hooks was replaced since.
function __nexus_add_hooks {
  builtin unset NEXUS_STARTING
  if [[ -z $__nexus_editing ]]; then
    builtin autoload -Uz add-zle-hook-widget
    builtin zmodload zsh/zle && add-zle-hook-widget line-init __nexus_line_init
  fi 2>/dev/null
  builtin typeset -ga preexec_functions
  preexec_functions=(${preexec_functions:#__nexus_preexec} __nexus_preexec)
}

function __nexus_preexec {
  builtin emulate -L zsh -o no_xtrace
  __nexus_mark C "${1:-$3}"
}

function __nexus_line_init {
  builtin emulate -L zsh -o no_xtrace
  builtin typeset -g __nexus_editing=yes
  # Another widget for pastes may rewrite them, as url-quote-magic does. A send gets a way past it.
  if [[ ${widgets[bracketed-paste]-builtin} != builtin ]]; then
    builtin bindkey $'\e[200;9~\e[200~' .bracketed-paste && __nexus_mark Q rewrites_pastes
  fi
  case $CONTEXT:$BUFFER in
    (start:) __nexus_mark B primary ;;
    (start:*) __nexus_mark B filled ;;
    (cont:*) __nexus_mark B more ;;
    (*) __nexus_mark B read ;;
  esac
}

() {
  builtin emulate -L zsh
  builtin typeset -ga precmd_functions
  precmd_functions=(${precmd_functions:#__nexus_precmd} __nexus_precmd)
}

{
  [[ -z ${__nexus_had_aliases-} ]] || builtin setopt aliases
  builtin unset __nexus_had_aliases
}
