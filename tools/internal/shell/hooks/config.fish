# Read after the person's own files.
source $PANEWIRE_HOOKS/environment.fish
if test -O $PANEWIRE_FILES.env
	source $PANEWIRE_FILES.env
	command rm -f $PANEWIRE_FILES.env
end
__pw_cd $PANEWIRE_DIR
set -g __pw_own
source $PANEWIRE_HOOKS/hooks.fish
set -e PANEWIRE_DIR PANEWIRE_HOOKS PANEWIRE_FILES
