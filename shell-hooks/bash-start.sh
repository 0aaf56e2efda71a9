# shellcheck shell=bash disable=SC1090,SC1091
# bash reads this in place of its start-up files, so it reads them here, in bash's order, and then the hooks.
# They are sourced at the top level: inside a function, what they declare would be local.
#
# The braces make bash parse all of this before the user's files can define an alias. `&& :` keeps a file's last status
# from ending the shell under `set -e`, or from running a trap on ERR.
{
  __nexus_start=${NEXUS_START-} __nexus_hooks=$NEXUS_HOOKS __nexus_rc=${NEXUS_USER_RC-~/.bashrc}
  builtin unset NEXUS_START NEXUS_USER_RC

  if [[ $__nexus_start == env || $__nexus_start == *posix* ]]; then
    builtin unset ENV
    [[ -z ${NEXUS_USER_ENV+set} ]] || builtin export ENV="$NEXUS_USER_ENV"
    builtin unset NEXUS_USER_ENV
    # A login bash takes its own path from the passwd entry.
    [[ $BASH != */nexus-shell ]] || BASH=$SHELL
  fi

  if [[ $__nexus_start == *posix* ]]; then
    # A login shell ignores --rcfile, and reads $ENV only in POSIX mode. Undo all that the mode changed.
    builtin set +o posix
    builtin shopt -u inherit_errexit 2>/dev/null
    [[ $__nexus_start == *HISTFILE* ]] || HISTFILE=~/.bash_history
    [[ $__nexus_start == *MAILCHECK* ]] || MAILCHECK=60
  fi

  if [[ $__nexus_start == env ]]; then
    # The terminal has a script of its own there, which leaves POSIX mode and reads the user's files.
    if [[ -r ${ENV-} ]]; then builtin source "$ENV" && :; fi
  elif [[ $__nexus_start == *login* ]]; then
    if [[ -r /etc/profile ]]; then builtin source /etc/profile && :; fi
    if [[ -e ~/.bash_profile ]]; then
      builtin source ~/.bash_profile && :
    elif [[ -e ~/.bash_login ]]; then
      builtin source ~/.bash_login && :
    elif [[ -e ~/.profile ]]; then
      builtin source ~/.profile && :
    fi
  elif [[ -e $__nexus_rc ]]; then
    builtin source "$__nexus_rc" && :
  fi

  # The first prompt sees whether the user's files have failed.
  __nexus_start=$?
  if [[ -r $__nexus_hooks/bash.sh ]]; then builtin source "$__nexus_hooks/bash.sh"; fi

  # A DEBUG trap would take our hook for the user's next command. bash-preexec tells the two apart by itself. Printing
  # to a closed descriptor fails only if there is a trap, so other shells are spared the subshell.
  if [[ -z ${bash_preexec_imported-}${__bp_imported-} ]] && ! builtin trap -p DEBUG >&- 2>/dev/null; then
    builtin eval "__nexus_trap=($(builtin trap -p DEBUG))"
    # shellcheck disable=SC2154
    if [[ -n ${__nexus_trap[2]-} ]]; then
      builtin trap -- "case \$BASH_COMMAND in *__nexus_*) ;; *) ${__nexus_trap[2]}"$'\n;; esac' DEBUG
    fi
  fi
  builtin eval "\\builtin unset __nexus_start __nexus_hooks __nexus_rc __nexus_trap; (($__nexus_start == 0)) && ((1))" && :
}
