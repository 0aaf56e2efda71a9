# Tells nexus where fish's prompts and commands begin and end. docs/shells.md describes the marks.
# Safe to source twice. It starts no process and leaves fish_prompt alone.

function __nexus_mark
    builtin printf '\e]133;%s;nexus=@NONCE@;%s;%s\a' $argv[1] $fish_pid $argv[2]
end

function __nexus_preexec --on-event fish_preexec
    __nexus_mark C (string escape --style=url -- "$argv")
end

function __nexus_postexec --on-event fish_postexec
    set -l code $status
    __nexus_mark D "$code;"(string escape --style=url -- "$PWD")
end

# Ctrl-C draws a new prompt without the fish_prompt event.
function __nexus_prompt --on-event fish_prompt --on-event fish_cancel
    __nexus_postexec
    set -e -g NEXUS_STARTING
    __nexus_mark B coming
end

function __nexus_read --on-event fish_read
    __nexus_mark B read
end
