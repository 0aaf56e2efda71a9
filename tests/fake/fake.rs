//! Small programs for the tests to type into. The first argument chooses one.

mod list;
mod stranger;

use list::List;
use nix::sys::{
    signal::{Signal, raise},
    termios::{self, SetArg},
};
use std::{
    env, fs,
    io::{self, BufRead, Read, Write},
    sync::mpsc,
    thread,
    time::{Duration, Instant},
};

fn main() {
    let args: Vec<_> = env::args().skip(1).collect();
    let rest = args.get(1).map_or("", String::as_str);
    match args[0].as_str() {
        "prompt" => prompt(rest),
        "keys" => keys(rest),
        "agent" => Agent { quirk: rest.into(), ..Agent::default() }.run(),
        "stranger" => stranger::run(rest),
        other => panic!("no such fake: {other}"),
    }
}

fn show(text: &str) {
    print!("{text}");
    io::stdout().flush().unwrap();
}

fn append(file: &str, bytes: &[u8]) {
    fs::OpenOptions::new().create(true).append(true).open(file).unwrap().write_all(bytes).unwrap();
}

/// Returns the flags to put back.
fn enter_raw_mode() -> termios::Termios {
    let before = termios::tcgetattr(io::stdin()).unwrap();
    let mut raw = before.clone();
    termios::cfmakeraw(&mut raw);
    termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &raw).unwrap();
    before
}

/// Sets the modes of a full-screen program, and returns the flags to put back.
fn take_terminal() -> termios::Termios {
    let flags = enter_raw_mode();
    show("\x1b[?1049h\x1b[?2004h\x1b[?1004h");
    flags
}

fn give_terminal_back(flags: &termios::Termios) {
    show("\x1b[?1004l\x1b[?2004l\x1b[?1049l");
    termios::tcsetattr(io::stdin(), SetArg::TCSANOW, flags).unwrap();
}

/// Reads lines in canonical mode at this prompt, and logs each in the file `lines`.
fn prompt(prompt: &str) {
    show(&prompt.replace("\\n", "\n"));
    for line in io::stdin().lock().lines() {
        let line = line.unwrap();
        append("lines", format!("{line}\n").as_bytes());
        show(&format!("got {}\n{prompt}", line.len()));
    }
}

/// Prints a banner in raw mode, and logs every byte in the file `bytes`. After a colon it echoes stars.
fn keys(banner: &str) {
    enter_raw_mode();
    show(&banner.replace("\\n", "\r\n").replace("\\e", "\x1b"));
    let mut buffer = [0; 4096];
    while let Ok(count @ 1..) = io::stdin().read(&mut buffer) {
        append("bytes", &buffer[..count]);
        show(&"*".repeat(if banner.ends_with(": ") { count } else { 0 }));
    }
}

/// An AI CLI with a box, as `profile.toml` describes it. It logs each prompt as a JSON line in the file `prompts`.
///
/// A prompt with `work` keeps it busy while the file `busy` exists, `late` does so without showing it at first,
/// `tool` opens a dialog, `pick` a [`List`], and `quit` ends it after the work. Ctrl-Z suspends it.
#[derive(Default)]
struct Agent {
    quirk: String,
    transcript: Vec<String>,
    text: String,
    pasted_at: Option<Instant>,
    turn: Option<(String, Instant)>,
    dialog: bool,
    list: Option<List>,
    focused: bool,
    must_suspend: bool,
    drawn: String,
}

impl Agent {
    fn run(mut self) {
        let mut flags = take_terminal();
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || io::stdin().lock().bytes().try_for_each(|byte| sender.send(byte.unwrap())));
        let mut input = Vec::new();
        loop {
            self.draw();
            input.extend(receiver.recv_timeout(Duration::from_millis(10)).into_iter().chain(receiver.try_iter()));
            while let Some(used) = self.take(&input) {
                input.drain(..used);
            }
            if std::mem::take(&mut self.must_suspend) {
                give_terminal_back(&flags);
                raise(Signal::SIGTSTP).unwrap();
                flags = take_terminal();
                self.drawn.clear();
            }
            let busy = |(prompt, since): &mut (String, Instant)| {
                since.elapsed() < Duration::from_millis(150)
                    || (prompt.contains("work") || prompt.contains("late")) && fs::exists("busy").unwrap()
            };
            match self.turn.take_if(|turn| !busy(turn)).map(|turn| turn.0) {
                Some(prompt) if prompt.contains("quit") => break,
                Some(prompt) if prompt.contains("tool") => self.dialog = true,
                Some(prompt) if prompt.contains("fail") => self.transcript.push("error: the model is down".into()),
                Some(prompt) if List::for_prompt(&prompt).is_some() => self.list = List::for_prompt(&prompt),
                Some(prompt) => self.transcript.push(format!("reply of {} bytes", prompt.len())),
                None => {}
            }
        }
        give_terminal_back(&flags);
    }

    /// Handles the first key or paste, and returns its length.
    fn take(&mut self, input: &[u8]) -> Option<usize> {
        if let Some(rest) = input.strip_prefix(b"\x1b[200~") {
            let length = rest.windows(6).position(|end| end == b"\x1b[201~")?;
            self.text += &String::from_utf8_lossy(&rest[..length]);
            self.pasted_at = Some(Instant::now());
            self.dialog |= self.quirk == "dialog-after-paste";
            append("pasted", b".");
            while self.quirk == "slow" && fs::exists("busy").unwrap() {
                thread::sleep(Duration::from_millis(10));
            }
            return Some(length + 12);
        }
        match *input {
            [] | [0x1b] | [0x1b, b'['] => return None,
            _ if b"\x1b[200~".starts_with(input) => return None,
            [0x1b, b'[', arrow @ (b'A' | b'B'), ..] => {
                if let Some(list) = &mut self.list {
                    list.arrow(arrow == b'B');
                }
            }
            [0x1b, b'[', focus, ..] => {
                self.focused = focus == b'I';
                append("focus", &[focus]);
            }
            [key @ (b'\r' | b'y' | b'n'), ..] if self.dialog => {
                self.dialog = false;
                append(if key == b'n' { "denied" } else { "ran" }, b".");
                self.turn = Some((String::new(), Instant::now()));
            }
            [key, ..] if self.list.is_some() => {
                self.list = self.list.take().and_then(|list| list.key(key));
                if self.list.is_none() {
                    self.turn = Some((String::new(), Instant::now()));
                }
            }
            [b'\r', ..] => self.enter(),
            // Like Claude Code, it puts an interrupted prompt back in its box.
            [0x03, ..] => self.text = self.turn.take().map(|turn| turn.0).unwrap_or_default(),
            [0x1a, ..] => self.must_suspend = true,
            [0x7f, ..] => drop(self.text.pop()),
            [key, ..] => self.text.push(key.into()),
        }
        Some(if input[0] == 0x1b { 3 } else { 1 })
    }

    fn enter(&mut self) {
        append("enters", b".");
        match self.quirk.as_str() {
            "burst" if self.pasted_at.take().is_some() => self.text.push('\n'),
            "deaf" => {}
            "needs-focus" if !self.focused => {}
            _ if self.text.is_empty() => {}
            _ => {
                let prompt = std::mem::take(&mut self.text);
                append("prompts", format!("{}\n", serde_json::Value::from(prompt.as_str())).as_bytes());
                self.transcript.push(format!("you: {:.60}", prompt.lines().next().unwrap_or("")));
                self.turn = Some((prompt, Instant::now()));
            }
        }
    }

    fn draw(&mut self) {
        let mut rows: Vec<_> = self.transcript.iter().rev().take(8).rev().cloned().collect();
        let mut frame = String::from("\x1b[?2026h\x1b[H\x1b[J");
        if self.dialog {
            rows.extend(["Shall the gizmo proceed".into(), "(y) aye   (n) nay".into()]);
            frame += &rows.join("\r\n");
        } else if let Some(list) = &self.list {
            rows.extend(list.rows());
            frame += &rows.join("\r\n");
        } else {
            let shown = if self.text.len() > 70 { "[pasted]".into() } else { self.text.replace('\n', "\r\n  ") };
            let working = self.turn.as_ref().is_some_and(|turn| !turn.0.contains("late"));
            rows.extend([
                "=".repeat(20),
                format!("» {shown}\x1b7"),
                "=".repeat(20),
                if working { "busy" } else { "" }.into(),
            ]);
            frame += &(rows.join("\r\n") + "\x1b8");
        }
        if self.drawn != frame {
            show(&format!("{frame}\x1b[?2026l"));
            self.drawn = frame;
        }
    }
}
