//! The chat. The proxy has lent us the user's terminal, in raw mode, with the cursor at the start of a free row.

use super::{
    Thread,
    input::{ESCAPE_MS, Input},
    save::Save,
};
use crate::{
    input::{self, Classifier},
    protocol::{
        clock::ms,
        text::{cells, printable, shorten},
    },
    sys::{self, Wait, signals, tty},
};
use anyhow::Result;
use nix::sys::{
    signal::Signal,
    termios::{self, OutputFlags, SetArg},
};
use std::{
    env, io,
    ops::ControlFlow,
    os::fd::AsFd,
    sync::mpsc::{self, Receiver},
    thread,
    time::{Duration, Instant},
};

const LOOK: Duration = ms(15);
const SEPARATOR_WIDTH: usize = 60;

enum Progress {
    Text(String),
    Done(Result<Thread>),
}

enum Ending {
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

pub fn run() -> Result<()> {
    // The proxy waits for us, so nothing may stop us.
    let _ = (signals::ignore(Signal::SIGTSTP), signals::ignore(Signal::SIGQUIT));
    let mut flags = termios::tcgetattr(io::stdin())?;
    flags.output_flags |= OutputFlags::OPOST | OutputFlags::ONLCR;
    termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &flags)?;

    let (mut input, mut conversation) = (Input::new()?, Thread::new(true));
    let cols = || Some(tty::size(io::stdin()).ws_col).filter(|&cols| cols > 0).unwrap_or(80);
    let model = conversation.as_ref().map_or("no model".into(), |it| printable(&it.model.settings.model));
    let title = format!("── ask {model} · /help · esc leaves ");
    remark(&shorten(
        &(title.clone() + &"─".repeat(SEPARATOR_WIDTH.saturating_sub(cells(&title)))),
        usize::from(cols()) - 1,
    ));
    let (mut keys, mut separator_rows) = (Keys::default(), 1);
    while let Some(line) = input.read(&std::mem::take(&mut keys.typed))? {
        separator_rows = 0;
        match &mut conversation {
            _ if line.trim().is_empty() => {}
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

fn exchange(conversation: &mut Thread, line: &str, keys: &mut Keys) -> Result<ControlFlow<()>> {
    let (question, save) = Save::split(line.trim(), env::home_dir().as_deref());
    save.as_ref().map(Save::check).transpose()?;
    let ((sender, progress), mut copy, question) = (mpsc::channel(), conversation.clone(), question.to_string());
    thread::spawn(move || {
        let mut take =
            |text: &str| sender.send(Progress::Text(text.into())).map_or(ControlFlow::Break(()), ControlFlow::Continue);
        let result = copy.answer(&question, "", &mut take);
        let _ = sender.send(Progress::Done(result.map(|()| copy)));
    });
    let mut shown = String::new();
    let ending = show(&progress, &mut shown, keys)?;
    write(if shown.is_empty() {
        "\r\x1b[K"
    } else if shown.ends_with('\n') {
        ""
    } else {
        "\n"
    });
    match ending {
        Ending::Answered(result) => *conversation = result?,
        Ending::Stopped => return Ok(ControlFlow::Continue(())),
        Ending::Left => return Ok(ControlFlow::Break(())),
    }
    if let Some(save) = save {
        remark(&save.write(&shown)?);
    }
    write("\n");
    Ok(ControlFlow::Continue(()))
}

/// Prints an answer as it comes, with an eye on the keys.
fn show(progress: &Receiver<Progress>, shown: &mut String, keys: &mut Keys) -> Result<Ending> {
    write("\x1b[2m…\x1b[0m");
    loop {
        // Keys get their turn however fast the answer comes.
        for _ in 0..100 {
            match progress.try_recv() {
                Ok(Progress::Text(text)) => {
                    write(&format!("{}{text}", if shown.is_empty() && !text.is_empty() { "\r\x1b[K" } else { "" }));
                    shown.push_str(&text);
                }
                Ok(Progress::Done(result)) => return Ok(Ending::Answered(result)),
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
struct Keys {
    classifier: Classifier,
    last_at: Option<Instant>,
    /// The start of the next question.
    typed: String,
}

impl Keys {
    fn read(&mut self) -> Result<Option<Ending>> {
        let (stdin, mut buffer, mut ending) = (io::stdin(), [0; 1024], None);
        let mut take = |input, bytes: &[u8]| match input {
            input::Input::Escape => ending = Some(Ending::Left),
            input::Input::Interrupt => ending = Some(Ending::Stopped),
            input::Input::Text => self.typed.push_str(&String::from_utf8_lossy(bytes).replace(char::is_control, " ")),
            input::Input::Backspace => _ = self.typed.pop(),
            _ => {}
        };
        loop {
            let mut waits = [Wait { fd: stdin.as_fd(), read: true, write: false }];
            sys::wait(&mut waits, Some(LOOK))?;
            if waits[0].read {
                let count @ 1.. = nix::unistd::read(&stdin, &mut buffer)? else { return Ok(Some(Ending::Left)) };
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
