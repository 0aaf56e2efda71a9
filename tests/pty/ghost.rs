//! The assistant's suggestions, on the rendered screen of each shell.

use crate::support::*;
use serde_json::json;

fn start(shell: &str) -> (World, Model, Term) {
    let world = World::new();
    let model = Model::start(&world, "openai", "completion = true");
    world.append(".config/fish/config.fish", "set fish_autosuggestion_enabled 0\n");
    let term = world.open("t", shell);
    (world, model, term)
}

/// Empties the line and the screen.
#[track_caller]
fn clear(world: &World, term: &Term) {
    term.types("\x15");
    world.ready("t");
    until_equal(|| term.screen().contains("echo"), false);
}

#[test]
fn tab_accepts_a_suggestion_and_is_otherwise_a_tab() {
    for_each_shell(|shell| {
        let (world, _model, term) = start(shell);
        world.write("unique-file", "");
        term.types("echo a");
        until_equal(|| term.dim_text(), "-suggested");
        assert!(term.cursor_line().ends_with(" echo a") && !world.nexus(&["read", "t"]).out.contains("suggested"));
        term.types("\t");
        until_equal(|| term.cursor_line().ends_with("echo a-suggested"), true);
        assert_has(&world.explain("t"), json!({"draft": true, "command": null}));
        clear(&world, &term);

        term.types("echo b");
        until_equal(|| term.dim_text(), "-suggested");
        term.types("\r");
        world.until("t", json!({"command": "echo b", "ready": true}));
        until_equal(|| term.screen().contains("suggested"), false);
        term.types("ls uniq\t");
        term.shows("ls unique-file");
    });
}

#[test]
fn a_late_or_unsafe_answer_is_dropped_and_typing_goes_on() {
    for_each_shell(|shell| {
        let (world, model, term) = start(shell);
        term.types("echo slow");
        model.request("echo slow");
        term.types("er");
        until_equal(|| term.dim_text(), "-suggested");
        term.types("\x7f\x7f\x7f");
        until_equal(|| term.cursor_line().ends_with("echo slo"), true);
        world.write("go", "");
        clear(&world, &term);

        term.types("echo bad");
        model.request("echo bad");
        term.types("\x7f\x7f\x7ftwo");
        until_equal(|| term.dim_text().trim().to_string(), "lines");
        term.types("\t");
        until_equal(|| term.cursor_line().ends_with("echo two lines"), true);
        clear(&world, &term);

        term.types("echo html");
        until_equal(|| term.dim_text().contains("nexus: the server's answer is not"), true);
        term.types("\t");
        until_equal(|| term.screen().contains("nexus:"), false);
        assert!(["-late", "touch"].iter().all(|text| memchr::memmem::find(&term.bytes(), text.as_bytes()).is_none()));
        assert!(!world.path("ran").exists() && world.state("t")["command"].is_null());
    });
}

#[test]
fn nothing_is_left_behind_at_the_edge_or_after_a_resize() {
    for_each_shell(|shell| {
        let world = World::new();
        let _model = Model::start(&world, "openai", "completion = true");
        // tmux wraps its rows anew when it is resized, as most terminals do.
        let tmux = Tmux::start(&world, &["-x", "60", "-y", "10", &format!("nexus-shell --name t --shell {shell}")]);
        let screen = || tmux.run(&["capture-pane", "-p", "-S", "-"]);
        world.ready("t");
        tmux.run(&["send-keys", "Enter", "Enter", "Enter", "echo long"]);
        until_equal(|| screen().ends_with('…'), true);
        assert_eq!(screen().lines().filter(|line| line.contains("and-on")).count(), 1);
        tmux.run(&["resize-window", "-x", "30"]);
        until_equal(|| screen().ends_with("echo long") && !screen().contains("and-on"), true);

        let filler = "x".repeat(35);
        tmux.run(&["send-keys", &filler]);
        until_equal(|| screen().contains("-sug"), true);
        tmux.run(&["send-keys", "Enter"]);
        world.until("t", json!({"command": format!("echo long{filler}"), "ready": true}));
        until_equal(|| screen().contains("-sug"), false);
    });
}

#[test]
fn it_gives_way_to_the_shells_own_suggestion_and_keeps_private_lines() {
    let world = World::new();
    let model = Model::start(&world, "openai", "completion = true");
    world.append(".zshrc", "source /usr/share/zsh-autosuggestions/zsh-autosuggestions.zsh\n");
    for shell in ["fish", "zsh"] {
        let term = world.open(shell, shell);
        world.send(&["--to", shell, "--wait", "echo own-history"]).exits(0);
        let rests = |keys: &str, line: &str| {
            term.types(keys);
            until(&format!("{line} has stood"), || {
                let now = world.explain(shell);
                (now["cursor_line"].as_str().unwrap().ends_with(line) && now["quiet_ms"].as_u64() > Some(700))
                    .then_some(())
                    .ok_or(now.to_string())
            });
        };
        term.types("echo own");
        until_equal(|| term.screen().ends_with("echo own-history") && term.cursor_line().ends_with("echo own"), true);
        rests("-", "echo own-");
        assert_eq!(term.dim_text(), "");
        rests("\x15 echo private", " echo private");
        term.types("\x15echo last");
        until_equal(|| term.dim_text(), "-suggested");
    }
    let sent = json!(model.requests()).to_string();
    assert!(!sent.contains("private") && !sent.contains("\"echo own-\""), "{sent}");
}
