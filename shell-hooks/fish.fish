# Tells nexus where fish's prompts and commands begin and end. docs/shells.md describes the marks.
# Safe to source twice. It starts no process and leaves fish_prompt alone.

# Each function prints its own marks, since a call or a substitution costs fish more than the printing.

function __nexus_note_folder --on-variable PWD
    set -g __nexus_folder (string escape --style=url -- "$PWD")
end
__nexus_note_folder

function __nexus_preexec --on-event fish_preexec
    builtin printf '\e]133;C;nexus=@NONCE@;%s;%s\a' $fish_pid (string escape --style=url -- "$argv")
end

function __nexus_postexec --on-event fish_postexec
    builtin printf '\e]133;D;nexus=@NONCE@;%s;%s;%s\a' $fish_pid $status $__nexus_folder
end

# Ctrl-C draws a new prompt without the fish_prompt event.
function __nexus_prompt --on-event fish_prompt --on-event fish_cancel
    builtin printf '\e]133;D;nexus=@NONCE@;%s;%s;%s\a\e]133;B;nexus=@NONCE@;%s;coming\a' \
        $fish_pid $status $__nexus_folder $fish_pid
    set -e -g NEXUS_STARTING
end

function __nexus_read --on-event fish_read
    builtin printf '\e]133;B;nexus=@NONCE@;%s;read\a' $fish_pid
end
