//! The chat. The proxy has lent us the user's terminal, in raw mode, with the cursor at the start of a free row.

use super::{
    Thread,
    input::{ESCAPE_MS, LineEditor},
    save::Save,
    wrap::WordWrap,
};
use crate::{
    config,
    internals::{self, Classifier, Input, Wait, signals, tty},
    protocol::{
        clock::ms,
        text::{cells, printable, shorten},
    },
};
use anyhow::Result;
use nix::sys::{
    signal::Signal,
    termios::{self, OutputFlags, SetArg},
};
use std::{
    collections::VecDeque,
    io, mem,
    ops::ControlFlow,
    os::fd::AsFd,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

/// While an answer comes, keys are awaited this long between looks at it, so its text shows no later than that.
const LOOK: Duration = ms(15);
const SEPARATOR_WIDTH: usize = 60;
const CLEAR_ROW: &str = "\r\x1b[K";
const BRACKET_PASTES: &str = "\x1b[?2004h";
const PLAIN_PASTES: &str = "\x1b[?2004l";
const CTRL_U: u8 = 0x15;

enum AnswerProgress {
    Text(String),
    Done(Result<Thread>),
}

enum AnswerEnd {
    Answered(Result<Thread>),
    Stopped,
    Left,
}

fn write(text: &str) {
    let _ = tty::show(text);
}

fn remark(text: &str) {
    write(&format!("\x1b[2m{}\x1b[0m\n", printable(text)));
}

fn cols() -> u16 {
    Some(tty::size(io::stdin()).ws_col).filter(|&cols| cols > 0).unwrap_or(80)
}

pub fn run() -> Result<()> {
    // The proxy waits for us, so nothing may stop us.
    let _ = signals::ignore(Signal::SIGTSTP);
    let _ = signals::ignore(Signal::SIGQUIT);
    let mut flags = termios::tcgetattr(io::stdin())?;
    flags.output_flags |= OutputFlags::OPOST | OutputFlags::ONLCR;
    termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &flags)?;

    let mut input = LineEditor::new()?;
    let mut conversation = Thread::new(true);
    let model = conversation.as_ref().map_or("no model".into(), |it| printable(&it.model.settings.model));
    let title = format!("── ask {model} · /help · esc leaves ");
    let rule = "─".repeat(SEPARATOR_WIDTH.saturating_sub(cells(&title)));
    remark(&shorten(&(title + &rule), usize::from(cols()) - 1));
    let mut keys = TypeAhead::default();
    let mut separator_rows = 1;
    while let Some(line) = next_line(&mut input, &mut keys)? {
        separator_rows = 0;
        if line.trim().is_empty() {
            continue;
        }
        match &mut conversation {
            Err(error) => remark(&format!("nexus: {error:#}")),
            Ok(conversation) => match exchange(conversation, &line, &mut keys) {
                Ok(ControlFlow::Break(())) => return Ok(()),
                Ok(ControlFlow::Continue(())) => {}
                Err(error) => remark(&format!("nexus: {error:#}")),
            },
        }
    }
    // A chat in which nothing was said leaves nothing behind.
    write(&format!("\x1b[{}A\r\x1b[J", input.rows(cols()) + separator_rows));
    Ok(())
}

/// A question that was entered during an answer, or else the one that is typed now. `None` if the user leaves.
fn next_line(input: &mut LineEditor, keys: &mut TypeAhead) -> Result<Option<String>> {
    let Some(line) = keys.entered.pop_front() else { return input.read(&mem::take(&mut keys.typed)) };
    write(&input.take_entered(&line));
    Ok(Some(line))
}

fn exchange(conversation: &mut Thread, line: &str, keys: &mut TypeAhead) -> Result<ControlFlow<()>> {
    let (question, save) = Save::split(line.trim(), config::home().as_deref());
    if let Some(save) = &save {
        save.check()?;
    }
    let (sender, progress) = mpsc::channel();
    // The answer goes into a copy, so that one that is stopped leaves the conversation as it was.
    let mut copy = conversation.clone();
    let question = question.to_string();
    thread::spawn(move || {
        let mut take = |text: &str| {
            sender.send(AnswerProgress::Text(text.into())).map_or(ControlFlow::Break(()), ControlFlow::Continue)
        };
        let result = copy.answer(&question, "", &mut take);
        let _ = sender.send(AnswerProgress::Done(result.map(|()| copy)));
    });
    let mut shown = String::new();
    // The line breaks of a paste must not count as Enter.
    write(BRACKET_PASTES);
    let ending = show(&progress, &mut shown, keys);
    write(PLAIN_PASTES);
    let ending = ending?;
    if shown.is_empty() {
        write(CLEAR_ROW);
    } else if !shown.ends_with('\n') {
        write("\n");
    }
    match ending {
        AnswerEnd::Answered(result) => *conversation = result?,
        AnswerEnd::Stopped => return Ok(ControlFlow::Continue(())),
        AnswerEnd::Left => return Ok(ControlFlow::Break(())),
    }
    if let Some(save) = save {
        remark(&save.write(&shown)?);
    }
    write("\n");
    Ok(ControlFlow::Continue(()))
}

/// Prints an answer as it comes, with an eye on the keys.
fn show(progress: &Receiver<AnswerProgress>, shown: &mut String, keys: &mut TypeAhead) -> Result<AnswerEnd> {
    write("\x1b[2m…\x1b[0m");
    let mut wrap = WordWrap::default();
    loop {
        // Keys get their turn however fast the answer comes.
        for _ in 0..100 {
            match progress.try_recv() {
                Ok(AnswerProgress::Text(text)) => {
                    if shown.is_empty() && !text.is_empty() {
                        write(CLEAR_ROW);
                    }
                    write(&wrap.feed(&text, cols().into()));
                    shown.push_str(&text);
                }
                Ok(AnswerProgress::Done(result)) => {
                    // The editor would drop what follows the first Enter among the keys that are waiting.
                    let ending = if tty::is_readable(io::stdin()) { keys.read()? } else { None };
                    return Ok(ending.unwrap_or(AnswerEnd::Answered(result)));
                }
                Err(mpsc::TryRecvError::Empty) => break,
                Err(error) => return Err(error.into()),
            }
        }
        if let Some(ending) = keys.read()? {
            return Ok(ending);
        }
    }
}

/// Keys that come during an answer.
#[derive(Default)]
struct TypeAhead {
    classifier: Classifier,
    last_at: Option<Instant>,
    /// Whole questions, to be asked in turn.
    entered: VecDeque<String>,
    /// The start of the question after those.
    typed: String,
}

impl TypeAhead {
    fn read(&mut self) -> Result<Option<AnswerEnd>> {
        let stdin = io::stdin();
        let mut buffer = [0; 1024];
        let mut ending = None;
        let mut take = |input, bytes: &[u8]| match input {
            Input::Escape => ending = Some(AnswerEnd::Left),
            Input::Interrupt => {
                self.entered.clear();
                ending = Some(AnswerEnd::Stopped);
            }
            Input::Enter | Input::LineFeed if !self.typed.trim().is_empty() => {
                self.entered.push_back(mem::take(&mut self.typed));
            }
            Input::Erase if bytes == [CTRL_U] => self.typed.clear(),
            Input::Text => self.typed.push_str(&String::from_utf8_lossy(bytes).replace(char::is_control, " ")),
            Input::Backspace => _ = self.typed.pop(),
            _ => {}
        };
        loop {
            let mut waits = [Wait { fd: stdin.as_fd(), read: true, write: false }];
            internals::wait(&mut waits, Some(LOOK))?;
            if waits[0].read {
                let count @ 1.. = nix::unistd::read(&stdin, &mut buffer)? else { return Ok(Some(AnswerEnd::Left)) };
                self.classifier.feed(&buffer[..count], &mut take);
                self.last_at = Some(Instant::now());
            } else if self.last_at.take_if(|at| at.elapsed() > ms(ESCAPE_MS.into())).is_some() {
                self.classifier.give_up(&mut take);
            }
            // An Esc that is still in doubt would be lost if the answer ended now.
            if self.classifier.pending().is_empty() {
                return Ok(ending);
            }
        }
    }
}
