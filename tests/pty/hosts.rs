//! `--host`, against real sshds on loopback.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;
use std::{io::Read, net::TcpListener, os::unix::fs::symlink};

/// A machine with nexus where `cargo install` puts it, which is not on the `PATH` that sshd gives.
fn machine(login_shell: &str) -> (World, Sshd) {
    let world = World::new();
    world.write(".cargo/bin/none", "");
    symlink(env!("CARGO_BIN_EXE_nexus"), world.path(".cargo/bin/nexus")).unwrap();
    let sshd = Sshd::start(&world, login_shell);
    (world, sshd)
}

/// A world whose ssh knows these hosts, and `closed`, where nothing listens.
fn client(hosts: &[(&str, &str)], settings: &str) -> World {
    let world = World::new();
    let known: String = hosts.iter().map(|(name, settings)| format!("Host {name}\n{settings}")).collect();
    world.write("ssh_config", &format!("{known}Host closed\nHostName 127.0.0.1\nPort {}\n", closed_port()));
    world.write("logging-ssh", "echo \"$*\" >> ssh.log\nexec ssh -F ssh_config \"$@\"\n");
    world.write(".config/nexus/config.toml", &format!("[remote]\nssh = ['sh', 'logging-ssh']\n{settings}"));
    world
}

#[test]
fn two_hosts_and_a_closed_port() {
    let ((one, first), (two, second)) = (machine("/bin/bash"), machine("/usr/bin/fish"));
    two.append(".config/fish/config.fish", "status is-interactive; or printf 'a greeting with no line end'\n");
    let here = client(&[("one again", &first.settings), ("two", &second.settings)], "timeout = '80s'");
    let _terms = [one.open("api", "bash"), two.open("api", "zsh"), here.open("near", "bash")];
    let _busy = two.running("busy", "cat > typed", json!({"program": "cat"}));
    let hosts = ["--host", "one,two,closed", "--host", "again,local"];
    let with = |args: &[&'static str]| [args, &hosts].concat();

    let listed = here.nexus(&with(&["ls", "--json"])).exits(3).json();
    let rows: Vec<_> = listed
        .as_array()
        .unwrap()
        .iter()
        .map(|row| format!("{} {} {}", row["host"], row["name"], row["state"]).replace('"', ""))
        .collect();
    let near = format!("{} near idle", here.state("near")["host"].as_str().unwrap());
    assert_eq!(rows, ["one api idle", "two api idle", "two busy running", &near, "closed  unknown"]);
    let table = here.nexus(&with(&["ls"])).exits(3).out;
    assert!(
        table.contains("two:busy") && table.contains("closed  unreachable") && table.contains("Connection refused"),
        "{table}"
    );

    let sent =
        here.send(&with(&["--all", "--wait", "--json", "echo \"it's $((6 * 7))\" | tee -a ran"])).exits(3).json();
    let results: Vec<_> = sent
        .as_array()
        .unwrap()
        .iter()
        .map(|row| (row["result"].as_str().unwrap(), row["output"].as_str().unwrap()))
        .collect();
    let ran = ("submitted", "it's 42");
    assert_eq!(results, [ran, ran, ("skipped", ""), ran, ("failed", "")]);
    assert_eq!([one.read("ran"), two.read("ran"), two.read("typed")], ["it's 42\n", "it's 42\n", ""]);
    assert!(!here.read("ssh.log").contains("tee"), "the text was in a command line");

    assert_eq!(here.nexus(&["read", "--host", "one,two", "two:api", "--last"]).exits(0).out, "it's 42\n");
    assert!(here.nexus(&["read", "--host", "one,two", "api"]).exits(0).out.contains("── two:api ──"));
    here.nexus(&["wait", "--host", "one,two", "api"]).exits(0);
    here.nexus(&["wait", "--host", "two", "busy", "--timeout", "0"]).exits(124);
    assert_has(
        &here.nexus(&["wait", "--host", "one,closed", "api", "--match", "42$", "--json"]).exits(3).json()[0],
        json!({"host": "one", "match": "it's 42"}),
    );

    here.send(&["--host", "one,closed", "--all", "--require-all", "touch no"]).exits(1);
    let in_folder = here
        .send(&["--host", "one,two", "--cwd", one.home.to_str().unwrap(), "--dry-run", "--json", "x"])
        .exits(0)
        .json();
    assert_eq!((in_folder.as_array().unwrap().len(), &in_folder[0]["host"]), (1, &json!("one")));
    assert!(!one.path("no").exists());
    here.send(&["--host=-oProxyCommand=x", "--all", "x"]).exits(2);
}

#[test]
fn a_silent_host_and_one_without_nexus_are_a_row_each() {
    let ((_far, sshd), silent) = (machine("/bin/bash"), TcpListener::bind("127.0.0.1:0").unwrap());
    let slow = format!("HostName 127.0.0.1\nPort {}\n", silent.local_addr().unwrap().port());
    let here = client(&[("slow", &slow)], "timeout = '1s'");
    let _term = here.open("near", "bash");
    let sent = here.send(&["--host", "slow,local", "--to", "near,far", "touch ran"]).exits(3).out;
    assert!(sent.contains("✓ near") && sent.contains("✗ slow  failed     no answer within 1s"), "{sent}");

    let here = client(&[("bare", &sshd.settings)], "timeout = '80s'\nnexus = '~/none/nexus'");
    assert!(here.nexus(&["ls", "--host", "bare"]).exits(1).out.contains("nexus was not found there"));
}

#[test]
fn watch_and_the_panel_follow_a_host_through_a_lost_connection() {
    let (far, sshd) = machine("/bin/bash");
    far.write(".bashrc", "PS1='far$ '\n[ -z \"$SSH_CLIENT\" ] || echo $PPID > session\n");
    let (here, _term) = (client(&[("far", &sshd.settings)], "timeout = '80s'"), far.open("api", "bash"));
    let watch = Lines::start(&here, &["watch", "--json", "--host", "far,closed"]);
    watch.until(json!({"event": "present", "host": "far", "name": "api"}));
    watch.until(json!({"event": "unreachable", "host": "closed"}));
    signal(&far.read("session").trim().parse::<i32>().unwrap().into(), Signal::SIGKILL);
    watch.until(json!({"event": "unreachable", "host": "far"}));
    until_equal(|| watch.objects().iter().filter(|line| line["event"] == "present").count(), 2);
    let _second = far.open("web", "bash");
    watch.until(json!({"event": "opened", "host": "far", "name": "web"}));

    let panel = Term::spawn(here.command("nexus", &["top", "--host", "far,closed"]));
    ["far:api", "closed is unreachable", "far$"].iter().for_each(|text| panel.shows(text));
    panel.types("sexpr 6 \\* 7\r");
    ["✓ submitted", "42"].iter().for_each(|text| panel.shows(text));
}

#[test]
fn a_connection_lost_during_a_send_is_not_called_done() {
    let (far, sshd) = machine("/bin/bash");
    far.write(".bashrc", "[ -z \"$SSH_CLIENT\" ] || echo $PPID > session\n");
    let here = client(&[("far", &sshd.settings)], "timeout = '80s'");
    let (_shell, _agent) = (far.open("shell", "bash"), far.agent("agent", "slow"));
    let cut_off = |args: &[&str], sign: &str| {
        let sender = here.command("nexus-send", &[&["--host", "far", "--json"], args].concat()).spawn().unwrap();
        until_equal(|| far.path(sign).exists(), true);
        signal(&far.pid_in("session"), Signal::SIGKILL);
        Ran::wait_for(sender)
    };
    let waited = cut_off(&["--to", "shell", "--wait", "touch started; sleep 1000"], "started").about("shell");
    // The receipt may or may not have crossed before the cut.
    let (taken, unknown) = (json!({"result": "submitted", "outcome": "closed"}), json!({"result": "unconfirmed"}));
    assert!(has(&waited, &taken) || has(&waited, &unknown), "{waited}");

    far.write("busy", "");
    let sent = cut_off(&["--to", "agent", "hello"], "pasted").exits(4).about("agent");
    assert_has(&sent, json!({"result": "unconfirmed", "reason": "the connection was lost after the text went out"}));
    far.remove("busy");
}

/// A port that takes connections and says nothing, and the ssh settings that reach it.
fn silent_host() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();
    let settings = format!("HostName 127.0.0.1\nPort {}\n", listener.local_addr().unwrap().port());
    (listener, settings)
}

#[test]
fn our_ssh_is_never_a_master_and_uses_the_users() {
    let (far, sshd) = machine("/bin/bash");
    let _term = far.open("api", "bash");
    let shared = |name: &str| format!("{}ControlMaster auto\nControlPath socket-{name}\n", sshd.settings);
    let hosts = [
        ("far", format!("ProxyJump inner\n{}", shared("far"))),
        ("inner", format!("ProxyJump outer\n{}", shared("inner"))),
        ("outer", shared("outer")),
    ];
    let here = client(&hosts.each_ref().map(|(name, settings)| (*name, settings.as_str())), "timeout = '80s'");
    let watch = Lines::start(&here, &["watch", "--json", "--host", "far"]);
    watch.until(json!({"event": "present", "name": "api"}));
    for (name, _) in &hosts {
        assert!(!here.path(&format!("socket-{name}")).exists(), "{name}");
    }

    far.write(".bash_profile", "PS1='far$ '\n");
    let own = Term::spawn(here.command("ssh", &["-F", "ssh_config", "far"]));
    own.shows("far$ ");
    // Only the user's connection gets in now.
    far.remove("user.pub");
    here.send(&["--host", "far", "--to", "api", "true"]).exits(0);
    drop(watch);
    own.has_working_shell();
}

#[test]
fn neither_a_jump_host_nor_a_proxy_command_can_ask_on_the_terminal() {
    let (far, sshd) = machine("/bin/bash");
    let behind = |way: &str| format!("{way}\n{}", sshd.settings);
    let asking = format!("BatchMode no\nPubkeyAuthentication no\n{}", sshd.settings);
    let hosts = [
        ("far", behind("ProxyJump gate")),
        ("scripted", behind("ProxyCommand sh asks")),
        ("stranded", behind("ProxyJump closed")),
        ("gate", asking),
    ];
    let here = client(&hosts.each_ref().map(|(name, settings)| (*name, settings.as_str())), "timeout = '80s'");
    here.write("asks", "echo $SHELL > shell\nprintf 'Code? ' > /dev/tty && read code < /dev/tty\n");
    let mut term = Term::spawn(here.command("nexus-send", &["--host", "far,scripted,stranded", "--all", "true"]));
    assert_eq!(term.exit_status().code(), Some(1));
    for cause in ["Permission denied (", "/dev/tty", "Connection refused"] {
        term.shows(cause);
    }
    assert!(!term.screen().contains("password:") && !term.screen().contains("Code?"), "{}", term.screen());
    assert_eq!(here.read("shell"), "/bin/bash\n");
    // Without a terminal, ssh would try empty passwords, which a server holds against its client.
    assert!(!far.read("sshd.log").contains("Failed "), "{}", far.read("sshd.log"));
}

#[test]
fn no_ssh_outlives_a_killed_nexus() {
    let (listener, silent) = silent_host();
    let here = client(&[("far", "ProxyJump gate\n"), ("gate", &silent)], "timeout = '1h'");
    let watch = Lines::start(&here, &["watch", "--host", "far"]);
    let (mut connection, _) = until("ssh connects", || listener.accept().map_err(|error| error.to_string()));
    connection.set_nonblocking(true).unwrap();
    drop(watch);
    until_equal(|| connection.read(&mut [0; 256]).ok(), Some(0));
}

/// A world that reaches `late` only once the file `answer` exists.
fn client_of_a_late_host(sshd: &Sshd) -> World {
    let here = client(&[("late", &sshd.settings)], "timeout = '1h'");
    here.write("logging-ssh", "until [ -e answer ]; do sleep 0.02; done\nexec ssh -F ssh_config \"$@\"\n");
    here
}

#[test]
fn a_late_host_holds_back_no_other_and_is_still_served() {
    let (far, sshd) = machine("/bin/bash");
    let here = client_of_a_late_host(&sshd);
    let _terms = [far.open("api", "bash"), here.open("near", "bash")];
    let mut send = Lines::start(&here, &["send", "--host", "late,local", "--all", "echo once >> ran"]);
    send.prints("✓ near");
    here.write("answer", "");
    send.prints("✓ late:api");
    assert!(send.child.wait().unwrap().success());
    until_equal(|| [far.read("ran"), here.read("ran")], ["once\n"; 2]);

    here.remove("answer");
    far.ready_now("api");
    here.ready_now("near");
    let mut send = Lines::start(&here, &["send", "--host", "late,local", "--all", "--wait", "echo hi"]);
    send.prints("── near ──\nhi\n");
    here.write("answer", "");
    assert!(send.child.wait().unwrap().success());
    assert_eq!(send.text(), "── near ──\nhi\n\n── late:api ──\nhi\n");
}

#[test]
fn a_host_that_falls_silent_during_a_send_holds_back_no_result() {
    let (far, sshd) = machine("/bin/bash");
    far.write(".bashrc", "[ -z \"$SSH_CLIENT\" ] || echo $PPID > session\n");
    let here = client(&[("far", &sshd.settings)], "timeout = '1h'");
    let _terms = [far.open("api", "bash"), here.open("near", "bash")];
    let stalls = "if [ -e session ]; then kill -STOP $(cat session); touch stopped; sleep 1000; else echo hi; fi";
    let mut send = Lines::start(&here, &["send", "--host", "far,local", "--all", "--wait", stalls]);
    until_equal(|| far.path("stopped").exists(), true);
    send.prints("── near ──\nhi\n");
    signal(&far.pid_in("session"), Signal::SIGKILL);
    assert!(matches!(send.child.wait().unwrap().code(), Some(4 | 5)));
}

#[test]
fn a_late_host_is_asked_about_and_a_typo_still_sends_nothing() {
    let (far, sshd) = machine("/bin/bash");
    let here = client_of_a_late_host(&sshd);
    let _terms = [far.open("api", "bash"), here.agent("near", "")];
    let start = |args: &[&str]| Term::spawn(here.command("nexus-send", &[&["--host", "late,local"], args].concat()));
    let guarded = [&["--to", "near,typo", "no"][..], &["--all", "--except", "typo", "no"]];
    let waiting = guarded.map(start);
    for term in &waiting {
        term.shows("waiting for late");
    }
    let mut mixed = start(&["--all", "touch ran"]);
    mixed.shows("✓ near");
    here.write("answer", "");
    mixed.shows("This goes to shells (late:api)");
    mixed.types("n\r");
    assert_eq!(mixed.exit_status().code(), Some(3));
    mixed.shows("cancelled");
    let [mut by_name, mut excepting] = waiting;
    assert_eq!([by_name.exit_status().code(), excepting.exit_status().code()], [Some(1); 2]);
    assert_eq!(here.prompts(), ["touch ran"]);
    assert!(!far.path("ran").exists());
}

#[test]
fn ctrl_c_says_what_a_wait_leaves_behind_on_a_host() {
    let (far, sshd) = machine("/bin/bash");
    let here = client(&[("far", &sshd.settings)], "timeout = '80s'");
    let _busy = far.running("busy", "cat", json!({"program": "cat"}));
    let args = ["--host", "far", "--to", "busy", "--queue", "--wait", "true"];
    let mut term = Term::spawn(here.command("nexus-send", &args));
    term.shows("queued");
    term.types("\x03");
    term.shows("far:busy: the text is still held");
    assert_eq!(term.exit_status().code(), None);
}
