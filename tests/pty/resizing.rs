//! The screen model after a change of size, beside real tmux.

use crate::support::*;
use serde_json::json;

fn trimmed(text: &str) -> String {
    text.lines().map(str::trim_end).collect::<Vec<_>>().join("\n").trim_end().into()
}

/// Gives the only pane this size, and waits until `nexus read` shows what tmux does.
#[track_caller]
fn agree_at(tmux: &Tmux, cols: u16, rows: u16) {
    let world = tmux.0;
    tmux.run(&["resize-window", "-x", &cols.to_string(), "-y", &rows.to_string()]);
    let tty = world.state("t")["tty"].as_str().unwrap().to_string();
    until_equal(|| world.run("stty", &["-F", &tty, "size"]).out, format!("{rows} {cols}\n"));
    until(&format!("the screens agree at {cols}x{rows}"), || {
        let theirs = trimmed(&tmux.run(&["-u", "capture-pane", "-p"]));
        let ours = trimmed(&world.nexus(&["read", "t"]).exits(0).out);
        if ours == theirs { Ok(()) } else { Err(format!("tmux:\n{theirs}\n\nnexus:\n{ours}")) }
    });
}

fn sample(lines: usize) -> String {
    let line = |number: usize| match number % 5 {
        0 => format!("{number} {}\n", "long ".repeat(number + 9)),
        1 => format!("\x1b[31m{number}\x1b[m {}\n", "日本語".repeat(number + 4)),
        2 => "\n".into(),
        3 => format!("{number} {}\n", "e\u{301}x".repeat(21)),
        _ => format!("{number}\n"),
    };
    (0..lines).map(line).collect()
}

#[test]
fn the_screen_is_that_of_tmux_at_every_size() {
    for (shell, lines) in [("bash", 4), ("bash", 30), ("zsh", 30), ("fish", 30)] {
        let world = World::new();
        world.write("sample", &sample(lines));
        let tmux = Tmux::start(&world, &["-x", "60", "-y", "16", &format!("nexus-shell --name t --shell {shell}")]);
        world.ready("t");
        world.send(&["--to", "t", "--wait", "cat sample"]).exits(0);
        for (cols, rows) in [(31, 16), (90, 16), (90, 7), (44, 25), (17, 10), (60, 16)] {
            agree_at(&tmux, cols, rows);
        }
        world.ready_now("t");
        assert_eq!(world.send(&["--to", "t", "--wait", "echo fine"]).exits(0).out, "fine\n");
    }
}

#[test]
fn a_draft_that_wraps_anew_is_still_a_draft_and_runs_whole() {
    for shell in ["bash", "zsh"] {
        let world = World::new();
        let tmux = Tmux::start(&world, &["-x", "60", "-y", "16", &format!("nexus-shell --name t --shell {shell}")]);
        world.ready("t");
        world.send(&["--to", "t", "--wait", "seq 20"]).exits(0);
        let word = "x".repeat(40);
        tmux.run(&["send-keys", "-l", &format!("echo {word}")]);
        world.until("t", json!({"draft": true}));
        for cols in [30, 70, 22] {
            agree_at(&tmux, cols, 16);
            assert_has(&world.explain("t"), json!({"ready": false, "draft": true}));
        }
        tmux.run(&["send-keys", "Enter"]);
        world.ready("t");
        assert_eq!(world.nexus(&["read", "t", "--last"]).exits(0).out, format!("{word}\n"));
    }
}

#[test]
fn output_is_whole_after_resizes_in_the_middle_of_a_command() {
    for_each_shell(|shell| {
        let world = World::new();
        let line = "0123456789".repeat(9);
        // After a resize, the other shells draw their prompt over a line that was left open.
        let ending = if shell == "zsh" { "printf end" } else { "echo end" };
        world
            .write("job", &format!("echo {line}; printf {line}; read a < gate; echo -{line}; read b < exit; {ending}"));
        world.run("mkfifo", &["gate", "exit"]).exits(0);
        let term = world.open("t", shell);
        world.send(&["--to", "t", "--wait", &format!("echo earlier {line} {line}")]).exits(0);
        let send = world.command("nexus-send", &["--to", "t", "--wait", "sh job"]).spawn().unwrap();
        let so_far = || world.nexus(&["read", "t", "--last"]).exits(0).out;
        let tty = world.state("t")["tty"].as_str().unwrap().to_string();
        let resize = |cols, rows| {
            term.resize(cols, rows);
            until_equal(|| world.run("stty", &["-F", &tty, "size"]).out, format!("{rows} {cols}\n"));
        };

        until_equal(so_far, format!("{line}\n{line}\n"));
        resize(37, 8);
        assert_eq!(so_far(), format!("{line}\n{line}\n"));
        world.write("gate", "\n");
        until_equal(so_far, format!("{line}\n{line}-{line}\n"));
        resize(130, 40);
        world.write("exit", "\n");
        assert_eq!(Ran::wait_for(send).exits(0).out, format!("{line}\n{line}-{line}\nend\n"));
        resize(23, 12);
        assert_eq!(so_far(), format!("{line}\n{line}-{line}\nend\n"));
    });
}

#[test]
fn a_narrow_viewer_sees_all_of_a_task_and_its_output_stays_whole() {
    let world = World::new();
    let line = format!("{}-end", "0123456789".repeat(7));
    world.nexus(&["run", "--name", "job", "--", "sh", "-c", &format!("echo {line}; read a; echo after")]).exits(0);
    until_equal(|| world.nexus(&["read", "job"]).out, format!("{line}\n"));
    let viewer = Term::spawn_with(world.command("nexus", &["attach", "job"]), 30, 10, "");
    viewer.shows(&line);
    viewer.types("\r");
    until_equal(|| world.nexus(&["output", "job"]).out, format!("{line}\n\nafter\n"));
}
