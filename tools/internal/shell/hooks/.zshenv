# Hands back to the person's own files. The hooks act only from the first prompt on.
typeset -g __pw_own=$PANEWIRE_HOOKS
if [[ -n $PANEWIRE_ZDOTDIR ]]; then ZDOTDIR=$PANEWIRE_ZDOTDIR; else unset ZDOTDIR; fi
unset PANEWIRE_HOOKS PANEWIRE_ZDOTDIR
# An empty HISTFILE asks for no history file, whatever those files set.
typeset -g __pw_history=${HISTFILE-default}
source $__pw_own/hooks.zsh
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source ${ZDOTDIR-$HOME}/.zshenv; fi
