//! `nexus attach` for any terminal, and the ways that lead to it.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::{
    fs,
    io::{Read, Write},
    os::unix::net::UnixStream,
};

/// Puts a query to a terminal's socket as a client would, and reads up to this text.
fn query(world: &World, name: &str, query: serde_json::Value, until: &str) -> UnixStream {
    let mut stream = UnixStream::connect(world.fifo(name).with_file_name("control")).unwrap();
    stream.set_read_timeout(Some(deadline())).unwrap();
    stream.write_all(format!("{query}\n").as_bytes()).unwrap();
    let (mut all, mut buffer) = (Vec::new(), [0; 65536]);
    while memchr::memmem::find(&all, until.as_bytes()).is_none() {
        let count = stream.read(&mut buffer).unwrap();
        assert!(count > 0, "{}", all.escape_ascii());
        all.extend(&buffer[..count]);
    }
    stream
}

#[test]
fn the_scrollback_is_in_the_viewers_own_history_in_colour() {
    let world = World::new();
    let _term = world.open("t", "bash");
    world.send(&["--to", "t", "--wait", "-q", r"printf '\e[31mred %s\e[0m plain\n' $(seq 1500)"]).exits(0);
    let tmux = Tmux::start(&world, &["-x", "90", "-y", "40", "nexus attach t"]);
    let history = || tmux.run(&["capture-pane", "-pe", "-S", "-"]);
    until_equal(|| history().ends_with("plain\nbash$"), true);
    let lines: Vec<_> = history().lines().filter(|line| line.ends_with("plain")).map(String::from).collect();
    let printed: Vec<_> = (1..=1500).map(|number| format!("\x1b[31mred {number}\x1b[39m plain")).collect();
    assert_eq!(lines, printed);
}

#[test]
fn the_size_follows_whoever_typed_last_and_a_watcher_changes_nothing() {
    let world = World::new();
    let term = world.open("t", "bash");
    let size = || world.send(&["--to", "t", "--queue", "--wait", "stty size"]).out;
    let viewer = Term::spawn_with(world.command("nexus", &["attach"]), 80, 20, "");
    viewer.shows("bash$");
    assert_eq!(size(), "20 80\n");
    term.types("\r");
    until_equal(size, "30 100\n");
    viewer.shows("30 100");
    viewer.types("\r");
    until_equal(size, "20 80\n");

    let watcher = Term::spawn_with(world.command("nexus", &["attach", "t", "--read-only"]), 40, 10, "");
    watcher.shows("20 80");
    watcher.types("touch watched\r");
    viewer.has_working_shell();
    watcher.shows("it works");
    term.shows("it works");
    assert_eq!(size(), "20 80\n");
    viewer.types("\x1d");
    until_equal(size, "30 100\n");
    assert!(!world.path("watched").exists());
}

#[test]
fn a_query_is_answered_once_by_the_window() {
    let world = World::new();
    let term = world.open("t", "bash");
    let viewer = world.attach(&["t"]);
    viewer.shows("bash$");
    term.types("fake keys '\\e[c'\r");
    until_equal(|| world.read("bytes"), "\x1b[?62;22c");
    viewer.receives(b"\x1b[c");
    viewer.types("x");
    until_equal(|| world.read("bytes"), "\x1b[?62;22cx");
}

#[test]
fn typing_into_a_window_takes_a_pass_and_an_older_client_is_still_served() {
    let world = World::new();
    let _term = world.open("t", "bash");
    query(&world, "t", json!({"op": "view", "cols": 80, "rows": 24}), "takes write access");
    query(&world, "t", json!({"op": "attach", "cols": 80, "rows": 24}), "it has a window");
    world.nexus(&["spawn", "--name", "w", "--wait"]).exits(0);
    query(&world, "w", json!({"op": "attach", "cols": 80, "rows": 24}), "bash$").write_all(b"touch old\r").unwrap();
    until_equal(|| world.path("old").exists(), true);
}

#[test]
fn the_window_that_attaches_has_the_others_state_and_there_is_no_ring() {
    let world = World::new();
    let _agent = world.agent("agent", "");
    let near = world.open("near", "bash");
    near.types("nexus attach near\r");
    near.shows("near is this terminal");
    near.types("nexus attach agent\r");
    let id = world.state("agent")["id"].clone();
    world.until("near", json!({"state": "waiting", "program": "gizmo", "ready": false, "attached_to": id}));
    world.send(&["--agents", "--wait", "once"]).exits(0);
    assert_eq!(world.prompts(), ["once"]);
    let skipped = world.send(&["--to", "near", "--queue", "--json", "touch leaked"]).about("near");
    assert_has(&skipped, json!({"result": "skipped", "reason": "attached to agent; send to agent itself"}));

    signal(&world.state("agent")["program_pid"], Signal::SIGKILL);
    world.until("near", json!({"state": "idle", "program": "bash"}));
    near.types("nexus attach near\r");
    near.shows("near shows this terminal already");
    world.send(&["--to", "near", "--keys", "ctrl+]"]).exits(0);
    world.until("near", json!({"ready": true, "attached_to": null}));
}

#[test]
fn with_no_target_it_offers_a_choice() {
    let world = World::new();
    let _term = world.open("window", "bash");
    for name in ["one", "two"] {
        world.nexus(&["spawn", "--name", name, "--wait"]).exits(0);
    }
    assert!(world.nexus(&["attach"]).exits(1).err.contains("say which terminal: one, two"));
    let viewer = world.attach(&[]);
    viewer.shows("Attach to which?");
    viewer.types("b\r");
    viewer.shows("bash$");
    viewer.types("exit\r");
    viewer.shows("[two has closed]");
}

#[test]
fn jump_and_the_panel_attach_to_a_terminal_with_no_window() {
    let world = World::new();
    world.nexus(&["spawn", "--name", "far", "--wait"]).exits(0);
    let panel = Term::spawn(world.command("nexus", &["top"]));
    panel.shows("no window");
    panel.types("\r");
    until_equal(|| panel.screen().trim().to_string(), "bash$");
    panel.has_working_shell();
    panel.types("\x1d");
    panel.shows("no window");

    Term::spawn(world.command("nexus", &["jump", "far"])).shows("it works");
    let tmux = Tmux::start(&world, &["sleep 1000"]);
    tmux.run(&["run-shell", "nexus jump far"]);
    until_equal(|| tmux.run(&["capture-pane", "-p"]).contains("it works"), true);
}

#[test]
fn full_screen_programs_look_as_they_do_when_run_directly() {
    let world = World::new();
    world.write("file.c", &"int main(void) { return \"text\"; } /* é界 */\n".repeat(99));
    // Nothing in this htop changes with time: it shows one process, which sleeps.
    world.write(
        ".config/htop/htoprc",
        "fields=0 1\nleft_meters=Hostname\nleft_meter_modes=2\nright_meters=Blank\nright_meter_modes=2\n",
    );
    let mut sleeper = world.command("cat", &[]).stdin(std::process::Stdio::piped()).spawn().unwrap();
    let htop = format!("htop -p {}", sleeper.id());
    let vim = "vim -n -u NONE -i NONE -c 'syntax on | hi Normal ctermbg=4 | set shortmess+=F' file.c";
    for (name, command, sign) in
        [("vim", vim, "return"), ("less", "less -p text file.c", "return"), ("htop", &htop, "Quit")]
    {
        let window = world.open(name, "bash");
        window.types(&format!("{command}\r"));
        window.shows(sign);
        world.until(name, json!({"program": name}));
        let direct = Term::spawn(world.command("sh", &["-c", &format!("exec {command}")]));
        direct.shows(sign);
        for (cols, rows) in [(100, 30), (70, 20)] {
            direct.resize(cols, rows);
            let viewer = Term::spawn_with(world.command("nexus", &["attach", name]), cols, rows, "");
            until(&format!("{name} looks the same at {cols} columns"), || {
                let (shown, wanted) = (viewer.appearance(), direct.appearance());
                if shown == wanted { Ok(()) } else { Err(format!("{shown}\n\n{wanted}")) }
            });
        }
    }
    sleeper.kill().and_then(|()| sleeper.wait()).unwrap();
}

#[test]
fn a_thousand_attaches_leave_memory_and_descriptors_flat() {
    let world = World::new();
    let _term = world.open("t", "bash");
    world.send(&["--to", "t", "--wait", "-q", r"printf '\e[32m%s\e[0m\n' $(seq 200); echo last$?"]).exits(0);
    let pid = world.state("t")["pid"].clone();
    let descriptors = || fs::read_dir(format!("/proc/{pid}/fd")).unwrap().count();
    let pages = || fs::read_to_string(format!("/proc/{pid}/statm")).unwrap().split(' ').nth(1).unwrap().parse::<u64>();
    let attach = |times| {
        for _ in 0..times {
            let view = json!({"op": "view", "cols": 100, "rows": 30, "read_only": true, "scrollback": true});
            query(&world, "t", view, "last0");
        }
    };
    attach(50);
    let (pages_before, descriptors_before) = (pages().unwrap(), descriptors());
    attach(1000);
    until_equal(|| descriptors() <= descriptors_before, true);
    assert!(pages().unwrap() < pages_before + 64, "{pages_before} pages became {:?}", pages());
}

#[test]
fn work_goes_on_when_ssh_is_killed_and_a_new_connection_finds_it() {
    let world = World::new();
    let _sshd = Sshd::for_logins(&world);
    let first = Term::spawn(world.command("ssh", &["-F", "ssh_config", "box"]));
    world.ready("1");
    first.types("seq -f early%g 100; until [ -e go ]; do sleep 0.05; done; seq -f late%g 100\r");
    first.shows("early100");
    world.nexus(&["keep", "1", "--host", "box"]).exits(0);
    world.send(&["--to", "1", "--queue", "echo held$?"]).exits(0);
    drop(first);
    world.until("1", json!({"windowless": true}));
    world.write("go", "");
    world.until("1", json!({"command": "echo held$?", "ready": true}));

    let tmux = Tmux::start(&world, &["nexus attach --host box"]);
    let history = || tmux.run(&["capture-pane", "-p", "-S", "-"]);
    until_equal(|| history().ends_with("held0\nlogin$"), true);
    let count = |word| history().lines().filter(|line| line.starts_with(word)).count();
    assert_eq!([count("early"), count("late")], [100, 100]);
}

#[test]
fn a_lost_connection_leaves_the_terminal_clean_and_a_ring_through_ssh_is_broken() {
    let world = World::new();
    let _sshd = Sshd::for_logins(&world);
    world.write("file", "contents\n");
    world.nexus(&["spawn", "--name", "w", "--", "vim", "-n", "-u", "NONE", "-c", "set mouse=a", "file"]).exits(0);
    let near = world.open("near", "bash");
    let before = near.modes();
    near.types("nexus attach w --host box\r");
    near.shows("contents");
    world.until("near", json!({"program": "vim"}));
    let ssh = world.run("pgrep", &["-g", &world.state("near")["program_pid"].to_string(), "-f", "ServerAlive"]).json();
    signal(&ssh, Signal::SIGKILL);
    near.shows("connection to box:w was lost");
    world.ready("near");
    until_equal(|| near.modes(), before);

    near.types(&format!("ssh -tF ssh_config box {} attach near\r", env!("CARGO_BIN_EXE_nexus")));
    near.shows("near shows this terminal already");
}
