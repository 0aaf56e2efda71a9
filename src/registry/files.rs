//! A terminal's own folder in the runtime folder: its state, FIFO, control socket and hook scripts.

use super::{CONTROL, INPUT, RuntimeFolderError, STATE, about, make_private, open_input, private_file, roots};
use crate::{hooks::Flavour, protocol::state::Terminal, sys};
use nix::{sys::stat::Mode, unistd::mkfifo};
use std::{
    fs::{self, DirBuilder, File, OpenOptions},
    io::{self, Read, Write},
    os::unix::{
        fs::{DirBuilderExt, FileExt, OpenOptionsExt},
        net::UnixListener,
    },
    path::{Path, PathBuf},
    thread,
    time::Duration,
};

/// The lock on the counter is tried this often and this many times. A frozen process may hold it, and must not keep
/// a shell from starting.
const LOCK_PAUSE: Duration = Duration::from_millis(1);
const LOCK_TRIES: u32 = 500;

pub struct TerminalFiles {
    root: PathBuf,
    pub folder: PathBuf,
    nonce: String,
    /// The reading end of the FIFO.
    pub input: File,
    /// Our own writing end. Without one, the FIFO reports a hang-up after every sender.
    own_writer: Option<File>,
    pub control: UnixListener,
    /// The runtime folder, open for as long as we want to hear of removals from it.
    watched: Option<File>,
}

impl TerminalFiles {
    /// Takes the first place that works.
    pub fn create(id: &str, nonce: &str) -> io::Result<Self> {
        let mut first_error = None;
        for root in roots() {
            match Self::create_in(&root, &root.join(id), nonce) {
                Ok(files) => return Ok(files),
                Err(error) => {
                    first_error.get_or_insert(about(&root, error));
                }
            }
        }
        Err(first_error.unwrap_or(io::Error::other(RuntimeFolderError::Nowhere)))
    }

    fn create_in(root: &Path, folder: &Path, nonce: &str) -> io::Result<Self> {
        make_private(root)?;
        DirBuilder::new().mode(0o700).create(folder)?;
        Self::furnish(root, folder, nonce).inspect_err(|_| drop(fs::remove_dir_all(folder)))
    }

    fn furnish(root: &Path, folder: &Path, nonce: &str) -> io::Result<Self> {
        for (name, script) in Flavour::files(nonce) {
            private_file().open(folder.join(name))?.write_all(script.as_bytes())?;
        }
        mkfifo(&folder.join(INPUT), Mode::S_IRUSR | Mode::S_IWUSR)?;
        let input = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(folder.join(INPUT))?;
        let control = sys::with_short_path(folder, CONTROL, |path| UnixListener::bind(path))?;
        control.set_nonblocking(true)?;
        let own_writer = Some(open_input(folder)?);
        Ok(Self {
            root: root.into(),
            folder: folder.into(),
            nonce: nonce.into(),
            input,
            own_writer,
            control,
            watched: None,
        })
    }

    /// From now on, a removal from the runtime folder raises SIGIO, which must have a handler.
    pub fn watch(&mut self) {
        self.watched = File::open(&self.root).ok().inspect(sys::signal_on_removal);
    }

    pub fn holds_input_open(&self) -> bool {
        self.own_writer.is_some()
    }

    /// From now on the FIFO reports its end once all senders have closed it.
    pub fn let_input_close(&mut self) {
        self.own_writer = None;
    }

    pub fn hold_input_open(&mut self) {
        self.own_writer = open_input(&self.folder).ok();
        // The FIFO was removed, and would report its hang-up for ever. A silent pipe stands in until it is rebuilt.
        if self.own_writer.is_none()
            && let Ok((reader, writer)) = nix::unistd::pipe()
        {
            self.input = reader.into();
            self.own_writer = Some(writer.into());
        }
    }

    pub fn is_intact(&self) -> bool {
        [STATE, INPUT, CONTROL].iter().all(|name| self.folder.join(name).exists())
    }

    /// Makes the folder anew, after something removed it. `name` must not be given to a new terminal.
    pub fn rebuild(&mut self, name: &str) -> io::Result<()> {
        self.remove();
        *self = Self::create_in(&self.root, &self.folder, &self.nonce)?;
        self.watch();
        if let Ok(number) = name.parse::<u64>() {
            self.count(|last| last.max(number))?;
        }
        Ok(())
    }

    /// The next default name. Numbers are not reused, so a closed terminal's name never passes to a new one.
    pub fn next_number(&self) -> io::Result<u64> {
        self.count(|last| last.saturating_add(1)).map_err(|error| about(&self.folder, error))
    }

    /// Changes the last number that was given out, and returns the new one.
    fn count(&self, change: impl FnOnce(u64) -> u64) -> io::Result<u64> {
        let mut file = private_file().read(true).open(self.root.join("last-number"))?;
        for _ in 0..LOCK_TRIES {
            if !matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock)) {
                break;
            }
            thread::sleep(LOCK_PAUSE);
        }
        let mut text = String::new();
        let _ = file.read_to_string(&mut text);
        let number = change(text.trim().parse().unwrap_or(0));
        file.write_all_at(format!("{number:<20}\n").as_bytes(), 0)?;
        Ok(number)
    }

    pub fn publish(&self, terminal: &Terminal) -> io::Result<()> {
        let new = self.folder.join("state.new");
        let mut json = serde_json::to_vec(terminal)?;
        json.push(b'\n');
        private_file().truncate(true).open(&new)?.write_all(&json)?;
        sys::replace_file(&new, &self.folder.join(STATE))
    }

    pub fn remove(&mut self) {
        self.watched = None;
        let _ = fs::remove_dir_all(&self.folder);
    }
}
