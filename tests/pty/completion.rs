//! Completion of live names and ids, by real presses of Tab.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::json;

const PROGRAMS: [&str; 3] = ["nexus", "nexus-send", "nexus-shell"];

/// A shell without nexus around it, at its prompt.
struct Prompt(Term);

impl Prompt {
    /// The scripts are saved where the shell finds them at the first Tab.
    fn autoloading(world: &World, shell: &str) -> Self {
        let flavour = shell.rsplit('/').next().unwrap();
        for program in PROGRAMS {
            let file = match flavour {
                "bash" => format!(".local/share/bash-completion/completions/{program}"),
                "zsh" => format!("functions/_{program}"),
                _ => format!(".config/fish/completions/{program}.fish"),
            };
            world.write(&file, &world.nexus(&["completions", flavour, program]).exits(0).out);
        }
        let line = match flavour {
            "bash" => ". /usr/share/bash-completion/bash_completion",
            "zsh" => "fpath=(~/functions $fpath); autoload -Uz compinit; compinit -u",
            _ => "",
        };
        Self::start(world, shell, line)
    }

    fn sourcing(world: &World, shell: &str) -> Self {
        let line = match shell {
            "fish" => "nexus completions fish | source".into(),
            _ => format!("source <(nexus completions {shell})"),
        };
        Self::start(world, shell, &line)
    }

    fn start(world: &World, shell: &str, line: &str) -> Self {
        let flavour = shell.rsplit('/').next().unwrap();
        // The world's other terminals stay without it.
        let rc = World::rc_file(flavour);
        let plain = world.read(&rc);
        world.append(&rc, &format!("{line}\n"));
        let term = Term::spawn(world.command(shell, &[]));
        term.shows(flavour);
        world.write(&rc, &plain);
        Self(term)
    }

    /// Types the keys, waits until the line reads so, and empties it again.
    #[track_caller]
    fn completes(&self, keys: &str, line: &str) {
        self.0.types(keys);
        self.until_line(line);
        self.0.types("\x15");
        self.until_line("");
    }

    #[track_caller]
    fn until_line(&self, line: &str) {
        until(&format!("the line is {line:?}"), || {
            let shown = self.0.cursor_line();
            let typed = shown.split_once(' ').map(|(_prompt, typed)| typed.trim_end());
            if typed == Some(line) { Ok(()) } else { Err(self.0.screen()) }
        });
    }
}

/// A slow source is left out of a Tab's answer, and a loaded machine makes any source slow.
fn patient_world() -> World {
    let mut world = World::new();
    world.env.push(("NEXUS_COMPLETION_PATIENCE".into(), "80s".into()));
    world
}

/// The words that a Tab after this line is offered.
#[track_caller]
fn offers(world: &World, line: &str) -> Vec<String> {
    let answer = world.nexus(&[&["complete", "--"][..], &line.split(' ').collect::<Vec<_>>()].concat()).exits(0).out;
    let mut words: Vec<String> = answer.lines().skip(1).map(|line| line.split('\t').next().unwrap().into()).collect();
    words.sort();
    words
}

fn check_live_words(shell: &str) {
    let world = patient_world();
    let _busy = world.running("worker", "sleep 100", json!({"program": "sleep"}));
    let _odd = world.open("ci:é/a+b.c", "bash");
    world.nexus(&["tag", "team", "--to", "worker"]).exits(0);
    let sent = world.send(&["--to", "worker", "--queue", "--json", "echo later"]).exits(0).json();
    let send_id = sent[0]["send_id"].as_str().unwrap();
    let task = world.task(&["--name", "nightly"], "sleep 100");
    world.write("my notes.md", "");

    let prompt = Prompt::autoloading(&world, shell);
    prompt.completes("nexus read wor\t", "nexus read worker");
    prompt.completes("nexus-send --to wor\t", "nexus-send --to worker");
    prompt.completes("nexus-send --to=wor\t", "nexus-send --to=worker");
    prompt.completes("nexus send --to nightly,wor\t", "nexus send --to nightly,worker");
    prompt.completes("nexus wait nightly @te\t", "nexus wait nightly @team");
    prompt.completes("nexus close ci\t", "nexus close ci:é/a+b.c");
    prompt.completes("nexus answer ci:é\t", "nexus answer ci:é/a+b.c");
    prompt.completes("nexus answer worker alw\t", "nexus answer worker always");
    prompt.completes("nexus queue --cancel s-\t", &format!("nexus queue --cancel {send_id}"));
    prompt.completes("nexus output t-\t", &format!("nexus output {task}"));
    prompt.completes("nexus kill nig\t", "nexus kill nightly");
    prompt.completes("nexus expl\t", "nexus explain");
    prompt.completes("nexus ls --state thi\t", "nexus ls --state thinking");
    prompt.completes("nexus-send --requ\t", "nexus-send --require-all");
    prompt.completes("nexus-shell --from\t", "nexus-shell --from-rc");
    prompt.completes("nexus-send --file my\t", r"nexus-send --file my\ notes.md");

    // Nothing is kept from one Tab to the next.
    world.nexus(&["name", "wombat", "--to", "worker"]).exits(0);
    world.until("wombat", json!({"name": "wombat"}));
    prompt.completes("nexus read wo\t", "nexus read wombat");
}

#[test]
fn the_first_tab_loads_the_script_and_completes_live_words() {
    for_each_shell(check_live_words);
}

#[test]
fn fish_4_completes_live_words() {
    check_live_words(concat!(env!("CARGO_MANIFEST_DIR"), "/target/frameworks/bin/fish"));
}

#[test]
fn a_sourced_script_holds_no_path_and_serves_every_program() {
    for_each_shell(|shell| {
        let world = patient_world();
        let script = world.nexus(&["completions", shell]).exits(0).out;
        assert!(!script.replace("/dev/null", "").contains(" /") && !script.contains("target/"), "{script}");
        let _term = world.open("worker", "bash");
        let prompt = Prompt::sourcing(&world, shell);
        prompt.completes("nexus read wor\t", "nexus read worker");
        prompt.completes("nexus-send --to wor\t", "nexus-send --to worker");
    });
}

#[test]
fn a_folder_whose_name_a_shell_would_read_is_never_put_on_the_line() {
    for_each_shell(|shell| {
        let world = patient_world();
        let mut terms = Vec::new();
        for (number, folder) in ["od$(touch ran)", "od;touch ran", "od\ntouch ran", "odd"].iter().enumerate() {
            world.write(&format!("in/{folder}/file"), "");
            let mut command = world.command(NEXUS_SHELL, &[]);
            command.current_dir(world.path("in").join(folder));
            terms.push(Term::spawn(command));
            world.ready(&(number + 1).to_string());
        }
        let prompt = Prompt::sourcing(&world, shell);
        prompt.completes("nexus read od\t", "nexus read odd");
        // Nor does a Tab run what has been typed.
        prompt.completes("nexus read \"$(touch ran)\" od\t", "nexus read \"$(touch ran)\" odd");
        assert!(!world.path("ran").exists());
    });
}

#[test]
fn each_argument_is_offered_what_it_takes() {
    let world = patient_world();
    let _open = world.open("open", "bash");
    let mut gone = world.open("gone", "bash");
    world.until_saved("gone", "gone");
    gone.types("exit\r");
    gone.exit_status();
    let task = world.task(&["--name", "past"], "true");
    world.until_task(&task, "completed");
    until_equal(|| world.states().len(), 1);
    let sent = world.send(&["--to", "open", "--wait", "--json", "true"]).exits(0).json();

    assert_eq!(offers(&world, "nexus read "), ["open"]);
    assert_eq!(offers(&world, "nexus restore "), ["gone"]);
    assert_eq!(offers(&world, "nexus log "), ["gone", "open"]);
    assert_eq!(offers(&world, "nexus kill "), ["open"]);
    assert_eq!(offers(&world, "nexus ls --program "), ["bash"]);
    until_equal(|| offers(&world, "nexus output "), ["past", sent[0]["send_id"].as_str().unwrap(), &task]);
    assert_eq!(offers(&world, "nexus read --host box o"), [""; 0]);
    assert_eq!(offers(&world, "nexus read --host box,local o"), ["open"]);
    assert_eq!(offers(&world, "nexus comple"), ["completions"]);
}

#[test]
fn diff_and_close_are_offered_the_worktree_of_a_closed_terminal() {
    let world = patient_world();
    let repo = Repo::new(&world, "repo");
    repo.spawn("left");
    repo.nexus(&["close", "left"]).exits(0);
    for (command, is_offered) in [("diff", true), ("close", true), ("read", false)] {
        let answer = repo.nexus(&["complete", "--", "nexus", command, "le"]).exits(0).out;
        assert_eq!(answer.contains("\nleft\t"), is_offered, "{command}: {answer}");
    }
}

#[test]
fn a_frozen_proxy_does_not_hold_up_a_tab() {
    let world = World::new();
    let _busy = world.running("busy", "sleep 100", json!({"program": "sleep"}));
    world.send(&["--to", "busy", "--queue", "echo later"]).exits(0);
    let state = world.until("busy", json!({"queued": 1}));
    signal(&state["pid"], Signal::SIGSTOP);
    let offered = offers(&world, "nexus queue --cancel s");
    signal(&state["pid"], Signal::SIGCONT);
    assert_eq!(offered, [""; 0]);
}
