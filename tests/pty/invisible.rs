//! A wrapped shell beside a plain one.

use crate::support::*;
use serde_json::json;
use std::os::unix::process::CommandExt;

const STARTUP_FILES: [&str; 11] = [
    ".bash_profile",
    ".bash_login",
    ".profile",
    ".bashrc",
    ".bash_logout",
    ".zshenv",
    ".zprofile",
    ".zshrc",
    ".zlogin",
    ".config/fish/conf.d/early.fish",
    ".config/fish/config.fish",
];

/// What any shell can say about itself and the programs that it starts.
const COMMON: &str =
    "echo $SHELL $SHLVL; umask; ulimit -a; stty -a; grep -E '^Sig(Ign|Blk)' /proc/self/status; ls /proc/self/fd
env | grep -vE '^(NEXUS_(ID|TTY|PID|HOOKS)|_)=' | sort
python3 -c 'import fcntl, termios; print(fcntl.ioctl(0, termios.TIOCGWINSZ, bytes(8)))'";

fn self_portrait(world: &World, shell: &str, login: bool, wrapped: bool) -> String {
    let (own, status) = match shell {
        "bash" => (
            "set -o; shopt; trap -p; echo $0 $- $HISTFILE $MAILCHECK $scoped; compgen -v | grep -viE 'nexus|^PS0|^PROMPT_COMMAND'",
            "$?",
        ),
        "zsh" => ("setopt; trap; echo $ZSH_ARGZERO $- $HISTFILE $scoped", "$?"),
        _ => ("status is-login; echo $status $fish_history; functions fish_prompt", "$status"),
    };
    world.write("portrait", &format!("{own}\n{COMMON}\n"));
    let path = world.run("sh", &["-c", &format!("command -v {shell}")]).exits(0).out.trim().to_string();
    let mut command = world.command(if wrapped { NEXUS_SHELL } else { &path }, &[]);
    command.env("SHELL", &path).env("ENV", "kept");
    if login {
        command.arg0(format!("-{}", if wrapped { "nexus-shell" } else { shell }));
    }
    // Typed before anything has started.
    let keys = format!(
        "echo first {status} >> log\nsource portrait >> log\nsh -c 'exit 4'\necho then {status} >> log\nexit 6\n"
    );
    assert_eq!(Term::spawn_with(command, 90, 25, &keys).exit_status().code(), Some(6));
    let portrait = world.read("log") + &world.read(".bash_history");
    world.run("rm", &["-f", "log", ".bash_history"]);
    portrait
}

#[test]
fn a_wrapped_shell_is_the_same_shell() {
    for (shell, login) in SHELLS.iter().flat_map(|&shell| [(shell, false), (shell, true)]) {
        let world = World::new();
        STARTUP_FILES.iter().for_each(|file| world.append(file, &format!("echo read {file} >> ~/log\n")));
        [".bashrc", ".bash_profile", ".zshrc"]
            .iter()
            .for_each(|file| world.append(file, "declare scoped=global\nfalse\n"));
        // fish writes files of its own on its first run.
        self_portrait(&world, shell, login, false);
        let (plain, wrapped) = (self_portrait(&world, shell, login, false), self_portrait(&world, shell, login, true));
        assert!(plain.contains("then 4") && plain.contains("SigIgn") && plain.contains(r"\xd0\x02"), "{plain}");
        let difference = plain.lines().zip(wrapped.lines()).find(|(plain, wrapped)| plain != wrapped);
        assert_eq!((difference, plain.len()), (None, wrapped.len()), "{shell}, login: {login}");
    }
}

#[test]
fn what_the_parent_set_is_inherited() {
    let world = World::new();
    let portrait = |shell: &str| {
        let script = format!(
            "trap '' PIPE USR1; umask 027; ulimit -Sn 200; stty erase ^H -ixon; exec 7</dev/null; exec {shell}"
        );
        let keys = "(umask; ulimit -n; stty -a; grep SigIgn /proc/self/status; ls /proc/self/fd) > log; exit\n";
        Term::spawn_with(world.command("sh", &["-c", &script]), 80, 24, keys).exit_status();
        world.read("log")
    };
    let plain = portrait("bash");
    assert!(plain.starts_with("0027\n200\n") && plain.ends_with("7\n"), "{plain}");
    assert_eq!(portrait("nexus-shell"), plain);
}

#[test]
fn every_byte_passes_both_ways() {
    let world = World::new();
    let all: Vec<u8> = (0..=255).collect();
    let sequences = b"\x1b]133;A\x07\x1b]133;D;0\x1b\\\x1b]7;file:///x\x07\x1b]52;c;aGk=\x07\x1b_Ga=T;AAAA\x1b\\\x1bPq#0~~\x1b\\\x1b]133";
    let output = [&all[..], sequences].concat();
    std::fs::write(world.path("out"), &output).unwrap();
    let term = world.open("t", "bash");
    term.stop_emulating();
    term.types("stty raw -echo; cat out; fake keys\r");
    term.receives(&output);
    world.until("t", json!({"program": "fake"}));
    term.write(&output);
    until_equal(|| std::fs::read(world.path("bytes")).unwrap_or_default(), output);
}

#[test]
fn a_resize_reaches_the_shell() {
    let world = World::new();
    let term = world.open("t", "bash");
    term.resize(61, 17);
    until_equal(|| world.send(&["--to", "t", "--wait", "stty size"]).out, "17 61\n");
}

#[test]
fn job_control_works() {
    let world = World::new();
    let term = world.running("t", "cat > f", json!({"program": "cat"}));
    term.types("\x1a");
    world.until("t", json!({"state": "idle", "ready": true, "last_exit": 148}));
    term.types("fg\r");
    world.until("t", json!({"program": "cat"}));
    term.types("back\r\x04");
    world.ready("t");
    term.types("suspend\r");
    term.has_working_shell();
    assert_eq!(world.read("f"), "back\n");
}

#[test]
fn a_large_paste_during_a_flood_arrives_and_ctrl_c_gets_through() {
    let world = World::new();
    let term = world.open("t", "bash");
    term.stop_emulating();
    term.types("stty -icanon -echo; yes & head -c 6000000 > got; kill $!; yes\r");
    world.until("t", json!({"program": "head"}));
    let paste = "0123456789".repeat(600_000);
    term.types(&paste);
    world.until("t", json!({"program": "yes"}));
    assert!(world.read("got") == paste);
    // `yes` reads none of this, so most of it is still with the proxy when Ctrl-C comes.
    term.types(&paste[..500_000]);
    term.types("\x03");
    world.until("t", json!({"state": "idle", "last_exit": 130}));
}

#[test]
fn the_proxy_keeps_its_own_name() {
    let world = World::new();
    let term = world.running("t", "sleep 100", json!({"program": "sleep"}));
    let listed = world.run("ps", &["-o", "comm=,args=", "-p", &term.pid().to_string()]).out;
    assert!(listed.contains("nexus-shell") && !listed.contains("sleep"), "{listed}");
}

#[test]
fn with_a_command_a_script_or_no_terminal_it_is_the_shell() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "broken [");
    world.write("script", "echo $1 ${NEXUS_ID-plain}; exit 3\n");
    for args in [&["-c", "echo $1 ${NEXUS_ID-plain}; exit 3", "sh", "--name"][..], &["script", "--name"]] {
        let ran = world.run(NEXUS_SHELL, args).exits(3);
        assert_eq!([ran.out, ran.err], ["--name plain\n", ""]);
        Term::spawn(world.command(NEXUS_SHELL, args)).shows("--name plain");
    }
    assert_eq!(world.run("sh", &["-c", "nexus-shell < script"]).exits(3).out, "plain\n");
}
