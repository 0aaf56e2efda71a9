//! The real prompts and plug-ins that Debian and conda-forge have, and a few lines for what others do.

use crate::{everyday, support::*};
use serde_json::json;

const FZF: &str = "/usr/share/doc/fzf/examples/key-bindings";

/// A program that `scripts/test` has installed.
fn installed(program: &str) -> String {
    format!("{}/target/frameworks/bin/{program}", env!("CARGO_MANIFEST_DIR"))
}

fn world_with(shell: &str, lines: &str) -> World {
    let world = World::new();
    world.append(&World::rc_file(shell), &format!("{lines}\n"));
    // Both would differ between two terminals on a loaded machine.
    let starship = "command_timeout = 60000\nscan_timeout = 60000\ncmd_duration.disabled = true\n";
    world.write(".config/starship.toml", starship);
    world
}

#[test]
fn starship_in_each_shell() {
    for_each_shell(|shell| {
        let init = format!("{} init {shell} --print-full-init", installed("starship"));
        let line = if shell == "fish" { format!("{init} | source") } else { format!("eval \"$({init})\"") };
        everyday::holds(&world_with(shell, &line), shell);
    });
}

#[test]
fn fish_4_alone_and_with_starship() {
    for line in [String::new(), format!("{} init fish --print-full-init | source", installed("starship"))] {
        everyday::holds(&world_with("fish", &line), &installed("fish"));
    }
}

#[test]
fn zsh_with_autosuggestions_and_syntax_highlighting() {
    let plugins =
        ["zsh-autosuggestions", "zsh-syntax-highlighting"].map(|name| format!(". /usr/share/{name}/{name}.zsh"));
    everyday::holds(&world_with("zsh", &plugins.join("\n")), "zsh");
}

#[test]
fn direnv_in_each_shell() {
    for_each_shell(|shell| {
        let line = if shell == "fish" {
            "direnv hook fish | source".into()
        } else {
            format!("eval \"$(direnv hook {shell})\"")
        };
        let world = world_with(shell, &line);
        everyday::holds(&world, shell);
        world.write("project/.envrc", "export FROM_DIRENV=yes\n");
        world.run("direnv", &["allow", "project"]).exits(0);
        let _term = world.open("t", shell);
        world.send(&["--to", "t", "--wait", "cd project"]).exits(0);
        assert_eq!(world.send(&["--to", "t", "--wait", "echo $FROM_DIRENV"]).exits(0).out, "yes\n");
    });
}

#[test]
fn fzfs_search_of_the_history_is_not_ready_until_it_is_closed() {
    for_each_shell(|shell| {
        let bind = if shell == "fish" { "; fzf_key_bindings" } else { "" };
        let world = world_with(shell, &format!("source {FZF}.{shell}{bind}"));
        everyday::holds(&world, shell);
        let term = world.open("t", shell);
        world.send(&["--to", "t", "--wait", "echo earlier"]).exits(0);
        term.types("\x12");
        until("fzf is open", || Some(term.screen()).filter(|screen| !screen.contains("+S")).map_or(Ok(()), Err));
        world.send(&["--to", "t", "touch typed"]).exits(1);
        term.types("\x07");
        world.ready_now("t");
        assert_eq!(world.send(&["--to", "t", "--wait", "echo later"]).exits(0).out, "later\n");
    });
}

/// oh-my-zsh turns these two of zsh's own widgets on.
#[test]
fn a_send_gets_past_widgets_that_quote_urls_and_the_users_paste_does_not() {
    let widgets = "autoload -Uz bracketed-paste-magic url-quote-magic\n\
                   zle -N bracketed-paste bracketed-paste-magic; zle -N self-insert url-quote-magic";
    let world = world_with("zsh", widgets);
    everyday::holds(&world, "zsh");
    let term = world.open("t", "zsh");
    term.types("\x1b[200~echo http://example.invalid/a;b\x1b[201~");
    term.shows(r"http://example.invalid/a\;b");
}

#[test]
fn a_command_that_the_shell_changes_is_reported_as_it_ran() {
    let world =
        world_with("zsh", "expand() { BUFFER=${BUFFER/#hi/echo hello}; zle .accept-line }; zle -N accept-line expand");
    let _term = world.open("t", "zsh");
    for (text, reason) in
        [("hi you", "taken by zsh, which changed it to: echo hello you"), ("echo  you", "taken by zsh")]
    {
        let sent = world.send(&["--to", "t", "--wait", "--json", text]).exits(0).about("t");
        assert_has(&sent, json!({"result": "submitted", "reason": reason}));
    }
}

/// ble.sh does that once the line holds a line break.
#[test]
fn lines_are_run_where_enter_would_only_add_another() {
    let world = world_with("bash", r#"BLE_ATTACHED=1; bind '"\C-m": "\C-v\C-j"'"#);
    let _term = world.open("t", "bash");
    assert_eq!(world.send(&["--to", "t", "--wait", "echo one\necho two"]).exits(0).out, "one\ntwo\n");
}

/// A read-only `PS0` leaves bash with as few marks as it had before 4.4.
#[test]
fn a_bash_that_cannot_mark_a_commands_start_still_has_exit_codes_and_a_history() {
    let world = world_with("bash", "readonly PS0=");
    everyday::holds(&world, "bash");
    let term = world.open("t", "bash");
    for (text, code) in [("false", 1), ("# a comment", 0), ("(exit 7)", 7)] {
        assert_has(&world.send(&["--to", "t", "--wait", "--json", text]).about("t"), json!({"exit_code": code}));
    }
    assert_has(&world.send(&["--to", "t", "--json", "echo 'open"]).about("t"), json!({"result": "unconfirmed"}));
    term.types("end'\r");
    world.until("t", json!({"ready": true, "last_exit": 0}));
    term.types("read line\r");
    world.until("t", json!({"command": "read line", "ready": false}));
    let history = world.nexus(&["history", "--json"]).exits(0).json();
    let commands: Vec<_> = history.as_array().unwrap().iter().map(|past| past["command"].clone()).collect();
    assert_eq!(commands, ["false", "(exit 7)", "echo 'open\nend'", "read line"]);
}
