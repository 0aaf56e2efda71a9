function __nexus_complete
    set -l word (commandline --current-token --cut-at-cursor)
    set -l lines (command nexus complete -- (commandline --current-process --tokenize --cut-at-cursor) "$word" 2>/dev/null)
    if test "$lines[1]" = files
        # A command with no completions of its own gets fish's usual files.
        complete --do-complete "__nexus_no_such_command $word"
    else
        string join \n -- $lines[2..]
    end
end

for program in PROGRAMS
    complete --command $program --erase
    complete --command $program --no-files --arguments '(__nexus_complete)'
end
