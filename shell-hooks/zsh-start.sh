# zsh reads this as .zshenv. It gives ZDOTDIR back, so that zsh goes on to read the user's other files itself.

if [[ -n ${NEXUS_USER_ZDOTDIR+set} ]]; then
  builtin export ZDOTDIR="$NEXUS_USER_ZDOTDIR"
else
  builtin unset ZDOTDIR
fi
builtin unset NEXUS_USER_ZDOTDIR

# zsh has read the system's file already, with our ZDOTDIR. If that file looks at it, it is read again with the user's.
for __nexus_system in /etc/zsh/zshenv /etc/zshenv; do
  [[ -r $__nexus_system ]] || continue
  if [[ $(<$__nexus_system) == *ZDOTDIR* ]]; then builtin source "$__nexus_system"; fi
  break
done
builtin unset __nexus_system

if [[ -r $NEXUS_HOOKS/zsh.sh ]]; then
  builtin source "$NEXUS_HOOKS/zsh.sh"
fi
if [[ ${NEXUS_START-} == bare ]]; then
  builtin unset NEXUS_START
  builtin unsetopt rcs
elif [[ -r ${ZDOTDIR-$HOME}/.zshenv || -r ${ZDOTDIR-$HOME}/.zshenv.zwc ]]; then
  builtin source "${ZDOTDIR-$HOME}/.zshenv"
fi
