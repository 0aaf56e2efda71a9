//! The Program Status Protocol (OSC 7501). The test's terminal answers the query only when a test does so for it.

use crate::support::*;
use serde_json::json;

const CONFIG: &str = ".config/nexus/config.toml";
const QUERY: &str = "\x1b]7501;?\x1b\\";
const ANSWER: &str = "\x1b]7501;?:states=idle,working,done,blocked,error\x1b\\";
const FENCE: &str = "\x1b[c";
const ATTRIBUTES: &str = "\x1b[?62;22c";

/// It prints the file `question`, and keeps in `heard` all that it reads up to a full stop.
const ASKER: &str = "import os, termios, tty
flags = termios.tcgetattr(0)
tty.setraw(0)
os.write(1, open('question', 'rb').read())
with open('heard', 'wb', buffering=0) as heard:
    while (byte := os.read(0, 1)) != b'.':
        heard.write(byte)
termios.tcsetattr(0, termios.TCSANOW, flags)
";

fn with_setting(setting: &str) -> World {
    let world = World::new();
    world.write(CONFIG, &format!("report.status = '{setting}'"));
    world
}

fn prepare_question(world: &World, question: &str) {
    world.write("asker.py", ASKER);
    world.write("question", question);
    world.write("heard", "");
}

fn ask(world: &World, term: &Term, question: &str) {
    prepare_question(world, question);
    term.types("python3 asker.py\r");
}

/// Ends the asker, and checks that nothing has been left on the shell's line.
#[track_caller]
fn has_heard_only(world: &World, term: &Term, wanted: &str) {
    term.types("!");
    until_equal(|| world.read("heard"), format!("{wanted}!"));
    term.types(".");
    world.until("t", json!({"kind": "shell", "ready": true}));
}

/// The bodies of the OSC 7501 sequences that the terminal has had.
fn sequences(term: &Term) -> Vec<String> {
    let output = String::from_utf8_lossy(&term.bytes()).into_owned();
    output.split("\x1b]7501;").skip(1).map(|rest| rest.split(['\x07', '\x1b']).next().unwrap().into()).collect()
}

#[track_caller]
fn shows_status(term: &Term, body: &str) {
    until_equal(|| sequences(term).pop().unwrap_or_default(), body);
}

/// Returns once a report of a new state would have gone out: an alert takes longer, and goes the same way.
fn outlast_debounce(world: &World, term: &Term) {
    world.append(CONFIG, "\n[alerts]\nnotification = true\nblocked_after = '500ms'\n");
    world.explain("t");
    term.types("read -sp 'Password: '\r");
    term.receives(b"\x1b]9;nexus");
}

#[test]
fn a_program_gets_our_answer_before_that_to_its_fence() {
    for shell in ["bash", "dash"] {
        let world = World::new();
        let term = world.open("t", shell);
        ask(&world, &term, &format!("\x1b]7501;?\x07{FENCE}"));
        until_equal(|| world.read("heard").ends_with(ATTRIBUTES), true);
        has_heard_only(&world, &term, &format!("\x1b]7501;?\x07{ATTRIBUTES}"));
    }
}

#[test]
fn a_slow_terminals_answer_is_not_a_second_one() {
    let world = with_setting("off");
    let term = world.open("t", "bash");
    ask(&world, &term, QUERY);
    until_equal(|| world.read("heard"), QUERY);
    term.types(ANSWER);
    has_heard_only(&world, &term, QUERY);
}

#[test]
fn a_terminal_that_understands_answers_for_itself() {
    let world = World::new();
    let term = world.open("t", "bash");
    shows_status(&term, "?");
    term.types(ANSWER);
    shows_status(&term, "state=idle:app=bash");
    ask(&world, &term, &format!("{QUERY}asked"));
    term.shows("asked");
    term.types(ANSWER);
    term.types(ANSWER);
    has_heard_only(&world, &term, ANSWER);
}

#[test]
fn no_answer_lands_on_a_shells_line() {
    for_each_shell(|shell| {
        let world = World::new();
        world.write("question", &format!("{QUERY}printed\n"));
        let term = world.open("t", shell);
        shows_status(&term, "?");
        world.send(&["--to", "t", "--wait", "cat question"]).exits(0);
        // These answer our query and the printed one, long after the command and in the middle of the next.
        term.types(&format!("echo a{ANSWER}b{}", &ANSWER[..5]));
        term.shows("echo ab");
        term.types(&format!("{}c > line\r", &ANSWER[5..]));
        until_equal(|| world.read("line"), "abc\n");
    });
}

#[test]
fn a_query_that_a_repl_prints_is_not_answered() {
    let world = World::new();
    let term = world.running("t", "python3 -q", json!({"kind": "repl", "ready": true}));
    world.send(&["--to", "t", "--wait", r"print('\x1b]7501;?\a')"]).exits(0);
    term.types("print(6 * 7)\r");
    term.shows("\n42\n");
}

#[test]
fn a_windowless_terminal_answers_in_order() {
    let world = World::new();
    prepare_question(&world, &format!("{QUERY}{FENCE}"));
    world.task(&[], "exec python3 asker.py");
    until_equal(|| world.read("heard"), format!("{QUERY}{ATTRIBUTES}"));
}

#[test]
fn tmux_and_nested_proxies_give_one_answer() {
    let world = World::new();
    prepare_question(&world, &format!("{QUERY}{FENCE}"));
    let tmux = Tmux::start(&world, &["nexus-shell --name outer"]);
    world.ready("outer");
    tmux.types("%0", "env -u NEXUS_ID -u NEXUS_TTY -u NEXUS_PID nexus-shell --name t");
    world.ready("t");
    tmux.types("%0", "python3 asker.py");
    until_equal(|| world.read("heard").ends_with('c'), true);
    tmux.types("%0", "!.");
    until_equal(|| world.read("heard").ends_with('!'), true);
    let heard = world.read("heard");
    assert!(heard.starts_with("\x1b]7501;?") && heard.matches("7501").count() == 1, "{heard:?}");
}

#[test]
fn a_terminal_that_has_not_answered_gets_no_report() {
    for (setting, term_name, wanted) in [("auto", "xterm", &["?"][..]), ("auto", "dumb", &[]), ("off", "xterm", &[])] {
        let mut world = with_setting(setting);
        world.env.push(("TERM".into(), term_name.into()));
        let mut term = world.open("t", "bash");
        outlast_debounce(&world, &term);
        term.types("\rexit\r");
        term.exit_status();
        assert_eq!(sequences(&term), wanted);
    }
}

#[test]
fn a_shells_states_are_reported_and_taken_back_at_its_end() {
    let world = with_setting("on");
    let mut term = world.open("t", "bash");
    shows_status(&term, "state=idle:app=bash");
    term.types("sh -c 'exec tail -f /dev/null'\r");
    shows_status(&term, "state=working:app=tail");
    term.types("\x03");
    shows_status(&term, "state=idle:app=bash");
    term.types("read -sp 'Password: '\r");
    shows_status(&term, "state=blocked:kind=auth:app=bash:msg=UGFzc3dvcmQ6");
    term.types("\r");
    shows_status(&term, "state=done:app=bash");
    term.types("false\r");
    shows_status(&term, "state=error:app=bash");
    term.types("e");
    shows_status(&term, "state=idle:app=bash");
    term.types("xit\r");
    term.exit_status();
    shows_status(&term, "state=clear");
}

#[test]
fn an_agent_that_reports_nothing_is_reported_while_the_setting_is_on() {
    let world = World::new();
    let term = world.agent("t", "");
    world.write(CONFIG, "report.status = 'on'");
    shows_status(&term, "state=idle:app=gizmo");
    world.send(&["--to", "t", "hello"]).exits(0);
    shows_status(&term, "state=done:app=gizmo");
    assert!(sequences(&term).contains(&"state=working:app=gizmo".into()));
    world.write(CONFIG, "report.status = 'off'");
    shows_status(&term, "state=clear");
}

#[test]
fn a_programs_own_report_stands_and_so_does_its_result() {
    let world = with_setting("on");
    world.append(CONFIG, "\n[alerts]\nnotification = true\nblocked_after = '500ms'\n");
    world.write("tool", r"printf '\033]7501;state=idle\a'; read -sp 'Password: '; printf '\033]7501;state=%s\a' $1");
    let term = world.open("t", "bash");
    term.types("bash tool done\r");
    term.receives(b"\x1b]9;nexus");
    shows_status(&term, "state=idle");
    term.types("\r");
    world.ready("t");
    shows_status(&term, "state=done");

    // What is left of a program that has died is cleared.
    term.types("bash tool working\r");
    world.until("t", json!({"state": "blocked"}));
    term.types("\r");
    term.receives(b"state=working\x07");
    term.receives(b"\x1b]7501;state=clear\x1b\\\x1b]7501;state=done:app=bash\x1b\\");
}

#[test]
fn no_report_goes_inside_a_sequence_or_a_character() {
    for (start, end) in [("\x1b]2;ti", "tle\x07"), ("\x1bPq#0", "\x1b\\"), ("\x1b[3", "1m"), ("\\342", "\\234\\223")] {
        let world = with_setting("on");
        world.write("tool", &format!("printf 'A{start}'; sleep 0.5; printf '{end}Z'; exec tail -f /dev/null"));
        let term = world.open("t", "bash");
        term.types("sh tool\r");
        shows_status(&term, "state=working:app=tail");
        term.receives(format!("A{start}{end}Z").replace("\\342\\234\\223", "✓").as_bytes());
    }
}
