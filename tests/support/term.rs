use super::until;
use nix::{
    fcntl::OFlag,
    poll::{PollFd, PollFlags, poll},
    pty::{self, Winsize},
    sys::termios::{FlowArg, Termios, tcflow, tcgetattr},
};
use std::{
    fs::{File, OpenOptions},
    io::{Read, Write},
    os::{
        fd::{AsFd, AsRawFd, OwnedFd},
        unix::{fs::OpenOptionsExt, process::CommandExt},
    },
    process::{Child, Command, ExitStatus},
    sync::{Arc, Mutex, Weak},
    thread,
};

/// How much of the raw output is kept.
const KEPT: usize = 4 << 20;

struct Seen {
    parser: vt100::Parser<Replies>,
    bytes: Vec<u8>,
    count: usize,
    emulate: bool,
}

/// Answers the queries that fish 4 and AI CLIs wait for.
#[derive(Default)]
struct Replies(String);

impl vt100::Callbacks for Replies {
    fn unhandled_csi(
        &mut self,
        screen: &mut vt100::Screen,
        first: Option<u8>,
        _: Option<u8>,
        params: &[&[u16]],
        last: char,
    ) {
        let (row, col) = screen.cursor_position();
        match (first, params, last) {
            (None, _, 'c') => self.0 += "\x1b[?62;22c",
            (None, [[6]], 'n') => self.0 += &format!("\x1b[{};{}R", row + 1, col + 1),
            _ => {}
        }
    }
}

/// The user's terminal, emulated by a crate that the product does not use.
pub struct Term {
    master: Option<Arc<File>>,
    slave: File,
    child: Child,
    seen: Arc<Mutex<Seen>>,
    pub first_flags: Termios,
}

impl Term {
    pub fn spawn(command: Command) -> Self {
        Self::spawn_with(command, 100, 30, "")
    }

    /// `early` is typed before the program starts.
    #[allow(unsafe_code)]
    pub fn spawn_with(mut command: Command, cols: u16, rows: u16, early: &str) -> Self {
        static NAMING: Mutex<()> = Mutex::new(());
        // Close-on-exec from the start: other tests are starting programs too.
        let master = pty::posix_openpt(OFlag::O_RDWR | OFlag::O_NOCTTY | OFlag::O_CLOEXEC).unwrap();
        pty::grantpt(&master).and_then(|()| pty::unlockpt(&master)).unwrap();
        // SAFETY: the lock keeps other threads off `ptsname`'s buffer.
        let path = NAMING.lock().map(|_lock| unsafe { pty::ptsname(&master) }).unwrap().unwrap();
        let slave = OpenOptions::new().read(true).write(true).custom_flags(libc::O_NOCTTY).open(path).unwrap();
        let master = Arc::new(File::from(OwnedFd::from(master)));
        set_size(&master, cols, rows);
        (&*master).write_all(early.as_bytes()).unwrap();

        let first_flags = tcgetattr(&slave).unwrap();
        command.stdin(slave.try_clone().unwrap()).stdout(slave.try_clone().unwrap()).stderr(slave.try_clone().unwrap());
        // SAFETY: the closure only makes system calls.
        unsafe {
            command.pre_exec(|| {
                libc::setsid();
                libc::ioctl(0, libc::TIOCSCTTY as _, 0);
                // A test run in the background inherits these as ignored.
                [libc::SIGINT, libc::SIGQUIT, libc::SIGHUP]
                    .into_iter()
                    .for_each(|signal| _ = libc::signal(signal, libc::SIG_DFL));
                Ok(())
            })
        };
        let child = command.spawn().unwrap_or_else(|error| panic!("cannot run {command:?}: {error}; run scripts/test"));
        let parser = vt100::Parser::new_with_callbacks(rows, cols, 0, Replies::default());
        let seen = Arc::new(Mutex::new(Seen { parser, bytes: Vec::new(), count: 0, emulate: true }));
        let (weak, shared) = (Arc::downgrade(&master), seen.clone());
        thread::spawn(move || emulate(&weak, &shared));
        Self { master: Some(master), slave, child, seen, first_flags }
    }

    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    pub fn types(&self, keys: &str) {
        self.write(keys.as_bytes());
    }

    pub fn write(&self, bytes: &[u8]) {
        self.master.as_deref().unwrap().write_all(bytes).unwrap();
    }

    pub fn screen(&self) -> String {
        self.seen.lock().unwrap().parser.screen().contents()
    }

    /// The text before the cursor on its row.
    pub fn cursor_line(&self) -> String {
        let seen = self.seen.lock().unwrap();
        let (screen, (row, col)) = (seen.parser.screen(), seen.parser.screen().cursor_position());
        let cells = (0..col).filter_map(|col| screen.cell(row, col)).filter(|cell| !cell.is_wide_continuation());
        cells.map(|cell| if cell.has_contents() { cell.contents() } else { " " }).collect()
    }

    pub fn dim_text(&self) -> String {
        self.cells(|cell| if cell.dim() { cell.contents().into() } else { String::new() })
    }

    pub fn brackets_pastes(&self) -> bool {
        self.seen.lock().unwrap().parser.screen().bracketed_paste()
    }

    /// All that can be seen, with the cursor's place and whether pastes are bracketed.
    pub fn picture(&self) -> String {
        let cells = self.cells(|cell| match cell.contents().trim() {
            "" => " ".into(),
            text => format!("{text}{:?}", cell.fgcolor()).replace("Default", ""),
        });
        let seen = self.seen.lock().unwrap();
        format!(
            "{} {:?} {}",
            cells.trim_end(),
            seen.parser.screen().cursor_position(),
            seen.parser.screen().bracketed_paste()
        )
    }

    /// Every cell with its colours and attributes, the cursor and the modes. A blank shows only its background.
    pub fn appearance(&self) -> String {
        let cells = self.cells(|cell| {
            let paper = format!("{:?}{}", cell.bgcolor(), if cell.inverse() { "!" } else { "" });
            match cell.contents().trim() {
                "" => format!(" {paper}"),
                text => format!("{text}{paper}{:?}{}", cell.fgcolor(), if cell.bold() { "*" } else { "" }),
            }
        });
        let cursor = self.seen.lock().unwrap().parser.screen().cursor_position();
        format!("{} {cursor:?} {}", cells.replace("Default", ""), self.modes())
    }

    pub fn modes(&self) -> String {
        let seen = self.seen.lock().unwrap();
        let screen = seen.parser.screen();
        let input = screen.input_mode_formatted();
        format!("{} {} {}", input.escape_ascii(), screen.alternate_screen(), screen.hide_cursor())
    }

    /// While it does not flow, it takes no output.
    pub fn set_flowing(&self, flowing: bool) {
        tcflow(&self.slave, if flowing { FlowArg::TCOON } else { FlowArg::TCOOFF }).unwrap();
    }

    fn cells(&self, show: impl Fn(&vt100::Cell) -> String) -> String {
        let seen = self.seen.lock().unwrap();
        let (screen, (rows, cols)) = (seen.parser.screen(), seen.parser.screen().size());
        (0..rows).flat_map(|row| (0..cols).filter_map(move |col| screen.cell(row, col))).map(show).collect()
    }

    pub fn bytes(&self) -> Vec<u8> {
        self.seen.lock().unwrap().bytes.clone()
    }

    pub fn ends_with(&self, bytes: &[u8]) -> bool {
        self.seen.lock().unwrap().bytes.ends_with(bytes)
    }

    pub fn byte_count(&self) -> usize {
        self.seen.lock().unwrap().count
    }

    /// From now on output is only kept and counted, for floods and for bytes that would confuse the emulator.
    pub fn stop_emulating(&self) {
        self.seen.lock().unwrap().emulate = false;
    }

    #[track_caller]
    pub fn shows(&self, text: &str) {
        until(&format!("the screen shows {text:?}"), || {
            Some(self.screen()).filter(|screen| !screen.contains(text)).map_or(Ok(()), Err)
        });
    }

    #[track_caller]
    pub fn receives(&self, bytes: &[u8]) {
        until(&format!("{} arrives", bytes.escape_ascii()), || {
            memchr::memmem::find(&self.seen.lock().unwrap().bytes, bytes).map(drop).ok_or(String::new())
        });
    }

    /// Shows that a shell runs what is typed.
    #[track_caller]
    pub fn has_working_shell(&self) {
        self.types("printf 'it %s\\n' works\r");
        self.shows("it works");
    }

    pub fn flags(&self) -> Termios {
        tcgetattr(&self.slave).unwrap()
    }

    pub fn resize(&self, cols: u16, rows: u16) {
        let mut seen = self.seen.lock().unwrap();
        if seen.emulate {
            seen.parser.screen_mut().set_size(rows, cols);
        }
        set_size(self.master.as_ref().unwrap(), cols, rows);
    }

    pub fn hang_up(&mut self) {
        self.master = None;
    }

    #[track_caller]
    pub fn exit_status(&mut self) -> ExitStatus {
        until("the program ends", || self.child.try_wait().unwrap().ok_or_else(|| self.screen()))
    }
}

impl Drop for Term {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}

#[allow(unsafe_code)]
fn set_size(master: &File, cols: u16, rows: u16) {
    let size = Winsize { ws_row: rows, ws_col: cols, ws_xpixel: cols * 8, ws_ypixel: rows * 16 };
    // SAFETY: TIOCSWINSZ reads one `winsize`.
    assert_eq!(unsafe { libc::ioctl(master.as_raw_fd(), libc::TIOCSWINSZ, &size) }, 0);
}

fn emulate(master: &Weak<File>, seen: &Mutex<Seen>) {
    let mut buffer = vec![0; 64 << 10];
    while let Some(master) = master.upgrade() {
        if poll(&mut [PollFd::new(master.as_fd(), PollFlags::POLLIN)], 50u8) != Ok(1) {
            continue;
        }
        let Ok(count @ 1..) = (&*master).read(&mut buffer) else { return };
        let mut seen = seen.lock().unwrap();
        if seen.bytes.len() > KEPT {
            seen.bytes.drain(..KEPT / 2);
        }
        seen.bytes.extend_from_slice(&buffer[..count]);
        seen.count += count;
        if seen.emulate {
            seen.parser.process(&buffer[..count]);
            let _ = (&*master).write_all(std::mem::take(&mut seen.parser.callbacks_mut().0).as_bytes());
        }
    }
}
