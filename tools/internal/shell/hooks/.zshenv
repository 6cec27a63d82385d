# Hands back to the person's own files. The pane's environment and the hooks act only from the first prompt on.
typeset -g __pw_own=$PANEWIRE_HOOKS __pw_files=$PANEWIRE_FILES __pw_dir=$PWD __pw_environment=
if [[ -n $PANEWIRE_ZDOTDIR ]]; then ZDOTDIR=$PANEWIRE_ZDOTDIR; else unset ZDOTDIR; fi
unset PANEWIRE_DIR PANEWIRE_HOOKS PANEWIRE_FILES PANEWIRE_ZDOTDIR
[[ -O $__pw_files.env ]] && __pw_environment=$(<$__pw_files.env)$(command -p rm -f $__pw_files.env)
# An empty HISTFILE asks for no history file, whatever those files set.
typeset -g __pw_history=${HISTFILE-default}
source $__pw_own/environment.sh
source $__pw_own/descendants.sh
source $__pw_own/hooks.zsh
source $__pw_own/host.zsh
if [[ -r ${ZDOTDIR-$HOME}/.zshenv ]]; then source ${ZDOTDIR-$HOME}/.zshenv; fi
