//! An AI CLI that has no profile, with one of the habits that inference must survive.
//!
//! It logs each prompt as a JSON line in the file `prompts`. A prompt with `work` keeps it busy while the file `busy`
//! exists, and one with `tool` asks a question. `!` switches to a mode for shell commands, which only a colour shows.

use super::{append, enter_raw_mode, show};
use std::{
    fs,
    io::{self, Read},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

const RULE: &str = "────────────────────────────────────────";
const SHORTEST_TURN: Duration = Duration::from_millis(300);

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Habit {
    #[default]
    Plain,
    NoPaste,
    /// It hides the cursor, and draws a caret that blinks.
    OwnCaret,
    /// It draws its caret only while it has the focus.
    ShyCaret,
    /// Its caret is a block, which stands after the placeholder.
    TrailingCaret,
    /// It draws its prompt only while the box is empty, and keeps rows free below it.
    RoomyBox,
    MovingLogo,
    /// Nothing moves during a turn, and one word in the footer changes.
    Silent,
    /// Its question stands above the empty box, which keeps the caret.
    BoxInDialog,
    /// Its question has a text field that looks like the box.
    FieldInDialog,
    /// It reports `done` whatever is in its box.
    Reports,
    /// A question appears above the box when text is pasted.
    AsksOnPaste,
    /// Its prompt is like nothing that inference would trust.
    OddPrompt,
}

impl Habit {
    fn called(name: &str) -> Self {
        match name {
            "" => Self::Plain,
            "no-paste" => Self::NoPaste,
            "own-caret" => Self::OwnCaret,
            "shy-caret" => Self::ShyCaret,
            "trailing-caret" => Self::TrailingCaret,
            "roomy-box" => Self::RoomyBox,
            "moving-logo" => Self::MovingLogo,
            "silent" => Self::Silent,
            "box-in-dialog" => Self::BoxInDialog,
            "field-in-dialog" => Self::FieldInDialog,
            "reports" => Self::Reports,
            "asks-on-paste" => Self::AsksOnPaste,
            "odd-prompt" => Self::OddPrompt,
            other => panic!("no such habit: {other}"),
        }
    }
}

#[derive(Default)]
struct Stranger {
    habit: Habit,
    transcript: Vec<String>,
    text: String,
    turn: Option<(String, Instant)>,
    is_asking: bool,
    in_shell_mode: bool,
    is_unfocused: bool,
}

pub fn run(habit: &str) {
    let mut stranger = Stranger { habit: Habit::called(habit), ..Stranger::default() };
    enter_raw_mode();
    show(if stranger.habit == Habit::NoPaste { "\x1b[?1049h" } else { "\x1b[?1049h\x1b[?2004h\x1b[?1004h" });
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let mut buffer = [0; 4096];
        while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
            sender.send(String::from_utf8_lossy(&buffer[..count]).into_owned()).unwrap();
        }
        std::process::exit(0);
    });
    let (started, mut drawn) = (Instant::now(), String::new());
    loop {
        let frame = stranger.frame(started.elapsed().as_millis() as usize / 100);
        if frame != drawn {
            show(&format!("\x1b[?2026h\x1b[H\x1b[J{frame}\x1b[?2026l"));
            drawn = frame;
        }
        if let Ok(input) = receiver.recv_timeout(Duration::from_millis(20)) {
            append("bytes", input.as_bytes());
            stranger.take(&input);
        }
        stranger.go_on();
    }
}

impl Stranger {
    fn take(&mut self, input: &str) {
        if let Some(focus) = ["\x1b[I", "\x1b[O"]
            .into_iter()
            .filter(|focus| input.contains(focus))
            .max_by_key(|focus| input.rfind(focus))
        {
            self.is_unfocused = focus == "\x1b[O";
        }
        self.is_asking |= self.habit == Habit::AsksOnPaste && input.contains("\x1b[200~");
        let keys = ["\x1b[I", "\x1b[O", "\x1b[200~", "\x1b[201~"]
            .iter()
            .fold(input.to_string(), |keys, code| keys.replace(code, ""));
        for key in keys.chars() {
            match key {
                '\r' | 'y' | 'n' if self.is_asking && (key == '\r' || self.habit != Habit::AsksOnPaste) => {
                    self.is_asking = false;
                    append(if key == 'n' { "denied" } else { "ran" }, b".");
                    self.turn = Some((String::new(), Instant::now()));
                }
                '\r' if self.text.is_empty() => {}
                '\r' => {
                    let prompt = std::mem::take(&mut self.text);
                    let file = if self.in_shell_mode { "ran" } else { "prompts" };
                    append(file, format!("{}\n", serde_json::Value::from(prompt.as_str())).as_bytes());
                    self.transcript.push(format!("> {}", prompt.replace('\n', " ")));
                    self.turn = Some((prompt, Instant::now()));
                }
                '!' if self.text.is_empty() => self.in_shell_mode = true,
                '\x1b' => (self.in_shell_mode, self.turn) = (false, None),
                '\x15' => self.text.clear(),
                key => self.text.push(key),
            }
        }
    }

    fn go_on(&mut self) {
        let is_over = |(prompt, since): &mut (String, Instant)| {
            since.elapsed() > SHORTEST_TURN && !(prompt.contains("work") && fs::exists("busy").unwrap())
        };
        match self.turn.take_if(is_over).map(|turn| turn.0) {
            Some(prompt) if prompt.contains("tool") => self.is_asking = true,
            Some(prompt) => self.transcript.push(format!("● That was {} bytes.\r\n  Anything else", prompt.len())),
            None => {}
        }
    }

    /// `tick` counts tenths of a second.
    fn frame(&self, tick: usize) -> String {
        let logo = if self.habit == Habit::MovingLogo { ["/\\/\\/\\", "\\/\\/\\/"][tick % 2] } else { "" };
        let mut rows = vec![logo.to_string(), logo.into(), "Stranger 1.0".into(), String::new()];
        rows.extend(self.transcript.iter().rev().take(8).rev().cloned());
        let is_working = self.turn.is_some();
        if is_working && self.habit != Habit::Silent {
            rows.push(format!("{} Pondering", ['|', '/', '-', '\\'][tick % 4]));
        }
        if self.is_asking {
            rows.extend(["Run the tool?", "  1. Yes", "  2. No"].map(String::from));
        }
        let keeps_box = matches!(self.habit, Habit::BoxInDialog | Habit::AsksOnPaste);
        if self.is_asking && self.habit == Habit::FieldInDialog {
            rows.truncate(rows.len() - 3);
            rows.extend([RULE, "Why should it run", "❯ \x1b7", RULE].map(String::from));
        } else if self.is_asking && !keeps_box {
            rows.push("\x1b7".into());
        } else {
            let footer = if is_working && self.habit == Habit::Silent { "occupied" } else { "model-one" };
            rows.extend([RULE.into(), self.input_rows(tick), RULE.into(), footer.into()]);
        }
        let has_own_caret = matches!(self.habit, Habit::OwnCaret | Habit::ShyCaret | Habit::TrailingCaret);
        let cursor = if has_own_caret { "\x1b[?25l" } else { "\x1b8" };
        let report = match (self.habit, is_working) {
            (Habit::Reports, true) => "\x1b]7501;state=working:app=kimi\x07",
            (Habit::Reports, false) => "\x1b]7501;state=done:app=kimi\x07",
            _ => "",
        };
        format!("{report}{}{cursor}", rows.join("\r\n"))
    }

    fn input_rows(&self, tick: usize) -> String {
        let prompt = if self.habit == Habit::OddPrompt { "tell it what's next :: " } else { "❯ " };
        let colour = if self.in_shell_mode { 31 } else { 32 };
        let shows_caret = match self.habit {
            Habit::OwnCaret => tick % 10 < 5,
            Habit::ShyCaret => !self.is_unfocused,
            _ => false,
        };
        let caret = if shows_caret { "\x1b[7m \x1b[27m" } else { " " };
        let hint = if self.text.is_empty() { "\x1b[2mSay something\x1b[22m" } else { "" };
        let (prompt, text) = (format!("\x1b[{colour}m{prompt}\x1b[39m"), self.text.replace('\n', "\r\n  "));
        match self.habit {
            Habit::TrailingCaret => format!("{prompt}{text}{hint}▋"),
            Habit::RoomyBox => format!("{}\x1b7{}", if text.is_empty() { prompt } else { text }, "\r\n".repeat(6)),
            _ => format!("{prompt}{text}\x1b7{caret}{hint}"),
        }
    }
}
