//! A stand-in for the program in a fuzzed terminal. Random output is hardly ever a prompt, so without this no send
//! would get past the gate.

use crate::protocol::probe::{Probe, Process};

const PROGRAMS: [&str; 14] = [
    "bash", "claude", "python", "bash", "claude", "claude", "codex", "gemini", "opencode", "aider", "ssh", "other",
    "kimi", "kimi",
];
const RULE: &str = "────────────────────";
const CLEAR: &str = "\x1b[?2004h\x1b[H\x1b[J";

#[derive(Clone, Copy, PartialEq)]
pub enum Doing {
    Waiting,
    Working,
    Asking,
    /// Its work has just failed.
    Failed,
}

pub struct Actor {
    program: &'static str,
    doing: Doing,
    line: String,
    /// A shell's command has started, and its end is not marked yet.
    in_command: bool,
}

impl Actor {
    pub fn new(choice: u8) -> Self {
        let program = PROGRAMS[usize::from(choice) % PROGRAMS.len()];
        Self { program, doing: Doing::Waiting, line: String::new(), in_command: true }
    }

    pub fn probe(&self) -> Probe {
        let pid = PROGRAMS.iter().position(|program| *program == self.program).unwrap_or(0) as i32 + 1;
        let processes = vec![Process { pid, argv: vec![self.program.into()], ..Process::default() }];
        Probe { group: pid, processes, ..Probe::default() }
    }

    pub fn begin(&mut self, doing: Doing) {
        self.doing = doing;
    }

    /// Takes what was written to it. It draws none of that until it is asked to paint.
    pub fn read(&mut self, bytes: &[u8]) {
        let text = String::from_utf8_lossy(bytes).replace("\x1b[200~", "").replace("\x1b[201~", "");
        for key in text.chars() {
            match key {
                '\r' => self.end_line(Doing::Working),
                '\x03' | '\x1b' => self.end_line(Doing::Waiting),
                _ if key.is_ascii_graphic() && self.line.len() < 12 => self.line.push(key),
                _ => {}
            }
        }
    }

    fn end_line(&mut self, doing: Doing) {
        self.line.clear();
        self.doing = doing;
    }

    pub fn paint(&mut self) -> String {
        match self.program {
            "bash" => self.paint_shell(),
            "claude" | "kimi" => self.paint_agent(),
            _ => match self.doing {
                Doing::Waiting | Doing::Failed => format!("{CLEAR}>>> {}", self.line),
                Doing::Working => "\r\n".into(),
                Doing::Asking => "\r\nSure? [y/n] ".into(),
            },
        }
    }

    fn paint_shell(&mut self) -> String {
        let mark = |letter: char, rest: &str| format!("\x1b]133;{letter};nexus=N;1;{rest}\x07");
        let was_in_command = self.in_command;
        self.in_command = matches!(self.doing, Doing::Working | Doing::Asking);
        let end = if self.doing == Doing::Failed { mark('D', "1;/") } else { mark('D', "0;/") };
        let question = if self.doing == Doing::Asking { "Sure? [y/n] " } else { "" };
        match (was_in_command, self.in_command) {
            (true, false) => format!("{end}{CLEAR}$ {}{}", mark('B', "primary"), self.line),
            (false, false) => format!("\r\x1b[K$ {}", self.line),
            (false, true) => format!("\r\n{}{question}", mark('C', "")),
            (true, true) => format!("\r\n{question}"),
        }
    }

    fn paint_agent(&self) -> String {
        let (state, above) = match self.doing {
            Doing::Asking => return format!("{CLEAR}{RULE}\r\n Run it?\r\n ❯ 1. Yes\r\n   2. No"),
            Doing::Waiting => ("idle", ""),
            Doing::Failed => ("error", ""),
            Doing::Working => ("working", "✻ Working…"),
        };
        format!("\x1b]7501;state={state}\x07{CLEAR}{above}\r\n{RULE}\r\n❯ {}\x1b7\r\n{RULE}\x1b8", self.line)
    }
}
