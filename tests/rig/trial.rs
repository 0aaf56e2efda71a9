//! An agent in the terminal `t`, with the checks that hold in every set-up.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::{Value, json};
use std::process::Child;

pub const ESC: &str = "\x1b";
pub const CTRL_C: &str = "\x03";
pub const CTRL_G: &str = "\x07";
pub const CTRL_R: &str = "\x12";
pub const SHIFT_TAB: &str = "\x1b[Z";

/// The reasons that nexus gives for a terminal at which a person is looking at something.
pub const VIEW: &str = "a view is open in place of the input box";
pub const EDITOR: &str = "an editor or another program has the terminal";
pub const OTHER_MODE: &str = "the input box is in another mode";
pub const OTHER_CONVERSATION: &str = "the input box leads to another conversation";

/// A tool's command that runs until [`Trial::finish_turn`].
const SLOW_COMMAND: &str = "touch begun; until test -e go; do sleep 0.1; done; rm go begun";

/// A short prompt that has the model call a tool, and then say "Called."
pub fn call(tool: &str, arguments: Value) -> String {
    rig::script(&format!("[call {tool} {arguments}] [say Called.]"))
}

/// Sets an editor that shows `editing` until Enter. Like vim, it has bracketed paste on.
pub fn with_editor(setup: Setup, world: &World) -> Setup {
    with_editor_until("read line", setup, world)
}

/// The same editor, which ends when this command does.
pub fn with_editor_until(command: &str, setup: Setup, world: &World) -> Setup {
    let open = r"was=$(stty -g); stty sane; printf '\033[?2004h\nediting\n'";
    world.write("editor", &format!(r"{open}; {command}; printf '\033[?2004l'; stty $was"));
    setup.env("EDITOR", &format!("sh {}", world.path("editor").display()))
}

pub struct Trial<'a> {
    pub world: &'a World,
    // It is dropped before the terminal, whose screen it prints after a failure.
    pub agent: Agent<'a>,
    pub term: Term,
}

impl<'a> Trial<'a> {
    /// Starts it on a screen of 24 rows.
    pub fn start(world: &'a World, setup: &Setup, cols: u16) -> Self {
        let term = Term::spawn_with(world.command(NEXUS_SHELL, &["--name", "t", "--shell", "bash"]), cols, 24, "");
        Self { world, agent: Agent::start_with(world, "t", setup), term }
    }

    #[track_caller]
    pub fn is_ready(&self) {
        self.world.ready_now("t");
    }

    #[track_caller]
    pub fn press(&self, keys: &str, then_shown: &str) {
        self.term.types(keys);
        self.term.shows(then_shown);
    }

    /// Sends the text once the agent is ready. The wait ends with this outcome, and its output has these words.
    #[track_caller]
    pub fn ends(&self, text: &str, outcome: &str, words: &str) -> Value {
        self.is_ready();
        let sent = self.world.send(&["--to", "t", "--wait", "--json", text]).about("t");
        assert_has(&sent, json!({"result": "submitted", "outcome": outcome}));
        let output = sent["output"].as_str().unwrap().split_whitespace().collect::<Vec<_>>().join(" ");
        assert!(output.contains(words), "expected {words:?} in {sent:#}");
        sent
    }

    /// The text reaches the main conversation once and whole, and the wait ends with its reply.
    #[track_caller]
    pub fn answers(&self, text: &str) -> Value {
        let sent = self.ends(text, "done", &format!("Echo: {text}"));
        assert_has(&self.agent.prompt_row(text), json!({"subagent": false}));
        assert_eq!(self.agent.prompts().iter().filter(|prompt| *prompt == text).count(), 1);
        sent
    }

    /// The command runs, and the model does not get it as a prompt.
    #[track_caller]
    pub fn runs(&self, command: &str) {
        self.ends(command, "done", "");
        assert!(!self.agent.prompts().iter().any(|prompt| prompt == command));
    }

    /// The wait ends at a dialog, which takes no text.
    #[track_caller]
    pub fn asks(&self, text: &str, question: &str) {
        self.ends(text, "blocked", question);
        assert_has(&self.refused_send(), json!({"state": "blocked"}));
    }

    /// It comes to be not ready for this reason. It asks nothing then, and takes no text.
    #[track_caller]
    pub fn refuses(&self, reason: &str) {
        let program = self.world.state("t")["program"].clone();
        self.world.until("t", json!({"ready": false, "reason": format!("{}: {reason}", program.as_str().unwrap())}));
        assert_ne!(self.refused_send()["state"], "blocked");
    }

    #[track_caller]
    fn refused_send(&self) -> Value {
        let sent = self.world.send(&["--to", "t", "--interrupt", "--json", "astray"]).exits(1).about("t");
        assert_has(&sent, json!({"result": "skipped"}));
        sent
    }

    /// Opens something that a person looks at, and closes it again.
    #[track_caller]
    pub fn looks_at(&self, open: &str, reason: &str, close: &str) {
        self.term.types(open);
        self.refuses(reason);
        self.term.types(close);
        self.is_back_at_box();
    }

    #[track_caller]
    pub fn is_back_at_box(&self) {
        until("it has closed", || {
            let now = self.world.explain("t");
            let has_closed = now["kind"] == "agent" && now["draft"] == false && now["state"] != "blocked";
            has_closed.then_some(()).ok_or(now.to_string())
        });
    }

    /// Starts a wait for a turn that goes on until [`Self::finish_turn`]. The agent must not ask about its tool.
    #[track_caller]
    pub fn start_turn(&self, tool: impl Fn(&str) -> String) -> Child {
        self.is_ready();
        let prompt = rig::script(&format!("{} [say Over.]", tool(SLOW_COMMAND)));
        let waiter = self.world.command("nexus-send", &["--to", "t", "--wait", "--json", &prompt]).spawn().unwrap();
        until_equal(|| self.world.path("begun").exists(), true);
        self.world.until("t", json!({"state": "thinking", "draft": false}));
        waiter
    }

    #[track_caller]
    pub fn finish_turn(&self, mut waiter: Child) {
        assert!(waiter.try_wait().unwrap().is_none(), "the wait ended early: {:?}", Ran::wait_for(waiter));
        self.world.write("go", "");
        let sent = Ran::wait_for(waiter).about("t");
        assert_has(&sent, json!({"outcome": "done"}));
        assert!(sent["output"].as_str().unwrap().contains("Over."), "{sent:#}");
    }

    #[track_caller]
    pub fn suspend_and_resume(&self) {
        self.term.types("\x1a");
        self.world.until("t", json!({"kind": "shell", "state": "idle"}));
        self.term.types("fg\r");
        self.world.until("t", json!({"kind": "agent"}));
    }

    /// `--interrupt` ends a turn as interrupted, and its own text is answered.
    #[track_caller]
    pub fn can_be_interrupted(&self) {
        self.is_ready();
        let slow = self.world.send(&["--to", "t", "--json", "slow [stall 80]"]).exits(0).about("t");
        self.agent.prompt_row("slow [stall 80]");
        let sent = self.world.send(&["--to", "t", "--interrupt", "--wait", "instead"]).exits(0);
        assert!(sent.out.contains("Echo: instead"), "{sent:?}");
        let stopped = self.world.nexus(&["output", slow["send_id"].as_str().unwrap(), "--json"]);
        assert!(stopped.out.contains(r#""interrupted""#), "{stopped:?}");
    }
}
