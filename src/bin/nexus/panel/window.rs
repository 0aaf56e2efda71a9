//! The panel's own terminal: taking it, and giving it back as it was, however the panel ends or pauses.

use nix::{
    sys::signal::{Signal, killpg},
    unistd::{getpgrp, getsid},
};
use ratatui::{
    Frame, Terminal,
    backend::CrosstermBackend,
    crossterm::{
        cursor::Show,
        event::{DisableBracketedPaste, EnableBracketedPaste},
        execute,
        style::Print,
        terminal::{Clear, ClearType, EnterAlternateScreen, LeaveAlternateScreen, disable_raw_mode, enable_raw_mode},
    },
};
use std::{
    io::{self, BufWriter, Stdout},
    panic, process,
    sync::atomic::{AtomicBool, Ordering},
};

/// Buttons and the wheel, in SGR form. crossterm's own command also asks for every move, which would wake the panel.
const MOUSE_ON: &str = "\x1b[?1000h\x1b[?1006h";
const MOUSE_OFF: &str = "\x1b[?1006l\x1b[?1000l";
/// Room for a whole frame, so that it goes out in one write.
const FRAME_BYTES: usize = 64 << 10;
/// What Rust exits with after a panic in the main thread.
const PANIC_EXIT: i32 = 101;

/// Whether the terminal has the panel's modes. The panic hook needs it, in any thread.
static IS_TAKEN: AtomicBool = AtomicBool::new(false);

pub struct PanelWindow {
    terminal: Terminal<CrosstermBackend<BufWriter<Stdout>>>,
    has_mouse: bool,
}

impl PanelWindow {
    pub fn open() -> io::Result<Self> {
        let report = panic::take_hook();
        panic::set_hook(Box::new(move |panic| {
            // After a panic in another thread, the main one would go on drawing over the user's screen.
            let _no_more_output = io::stdout().lock();
            give_back();
            report(panic);
            process::exit(PANIC_EXIT);
        }));
        let backend = CrosstermBackend::new(BufWriter::with_capacity(FRAME_BYTES, io::stdout()));
        let mut window = Self { terminal: Terminal::new(backend)?, has_mouse: true };
        window.take()?;
        Ok(window)
    }

    fn take(&mut self) -> io::Result<()> {
        enable_raw_mode()?;
        IS_TAKEN.store(true, Ordering::SeqCst);
        execute!(io::stdout(), EnterAlternateScreen, EnableBracketedPaste, Clear(ClearType::All))?;
        // The next frame is then drawn whole.
        self.terminal.swap_buffers();
        self.set_mouse(self.has_mouse)
    }

    pub fn set_mouse(&mut self, has_mouse: bool) -> io::Result<()> {
        self.has_mouse = has_mouse;
        execute!(io::stdout(), Print(if has_mouse { MOUSE_ON } else { MOUSE_OFF }))
    }

    pub fn draw(&mut self, draw: impl FnOnce(&mut Frame)) -> io::Result<()> {
        self.terminal.draw(draw).map(drop)
    }

    /// Gives the terminal back for as long as `borrower` runs.
    pub fn lend<T>(&mut self, borrower: impl FnOnce() -> T) -> io::Result<T> {
        give_back();
        let result = borrower();
        self.take()?;
        Ok(result)
    }

    /// Stops until the shell's `fg`. Returns false where no shell would do that, as in a tmux popup.
    pub fn suspend(&mut self) -> io::Result<bool> {
        let group = getpgrp();
        // A shell with job control gives each job a group of its own.
        if getsid(None) == Ok(group) {
            return Ok(false);
        }
        // SIGTSTP would only come back to our own handler.
        self.lend(|| killpg(group, Signal::SIGSTOP).is_ok())
    }
}

impl Drop for PanelWindow {
    fn drop(&mut self) {
        give_back();
    }
}

/// Errors are ignored, since the terminal may have gone.
fn give_back() {
    if IS_TAKEN.swap(false, Ordering::SeqCst) {
        let _ = execute!(io::stdout(), Print(MOUSE_OFF), DisableBracketedPaste, LeaveAlternateScreen, Show);
        let _ = disable_raw_mode();
    }
}
