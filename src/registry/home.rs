//! A proxy's own folder in the runtime folder.

use super::{CONTROL, INPUT, STATE, about, make_private, open_input, private_file, roots};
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

pub struct Home {
    root: PathBuf,
    pub folder: PathBuf,
    nonce: String,
    pub input: File,
    /// Our own writing end. Without one, the FIFO reports a hang-up after every sender.
    pub keeper: Option<File>,
    pub control: UnixListener,
    /// Open for as long as we want to hear of removals from it.
    watched: Option<File>,
}

impl Home {
    /// Takes the first place that works.
    pub fn create(id: &str, nonce: &str) -> io::Result<Self> {
        let mut first_error = None;
        for root in roots() {
            match Self::create_in(&root, &root.join(id), nonce) {
                Ok(home) => return Ok(home),
                Err(error) => first_error = first_error.or(Some(about(&root, &error))),
            }
        }
        Err(first_error.unwrap_or(io::Error::other("there is no home folder; set NEXUS_RUNTIME_DIR")))
    }

    fn create_in(root: &Path, folder: &Path, nonce: &str) -> io::Result<Self> {
        make_private(root)?;
        DirBuilder::new().mode(0o700).create(folder)?;
        let furnish = || {
            for (name, script) in Flavour::files(nonce) {
                private_file().open(folder.join(name))?.write_all(script.as_bytes())?;
            }
            mkfifo(&folder.join(INPUT), Mode::S_IRUSR | Mode::S_IWUSR)?;
            let input = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(folder.join(INPUT))?;
            let control = sys::with_short_path(folder, CONTROL, |path| UnixListener::bind(path))?;
            control.set_nonblocking(true)?;
            let keeper = Some(open_input(folder)?);
            Ok(Self {
                root: root.into(),
                folder: folder.into(),
                nonce: nonce.into(),
                input,
                keeper,
                control,
                watched: None,
            })
        };
        furnish().inspect_err(|_: &io::Error| drop(fs::remove_dir_all(folder)))
    }

    /// From now on, a removal from the runtime folder raises SIGIO, which must have a handler.
    pub fn watch(&mut self) {
        self.watched = File::open(&self.root).ok().inspect(sys::signal_on_removal);
    }

    pub fn keep_input_open(&mut self) {
        self.keeper = open_input(&self.folder).ok();
        // The FIFO was removed, and would report its hang-up for ever. A silent pipe stands in until it is rebuilt.
        if self.keeper.is_none()
            && let Ok((input, keeper)) = nix::unistd::pipe()
        {
            (self.input, self.keeper) = (input.into(), Some(keeper.into()));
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
        self.count(|last| last.saturating_add(1))
    }

    fn count(&self, change: impl FnOnce(u64) -> u64) -> io::Result<u64> {
        let mut file = private_file().read(true).open(self.root.join("last-number"))?;
        // A frozen process may hold the lock, and must not keep a shell from starting.
        for _ in (0..500).take_while(|_| matches!(file.try_lock(), Err(fs::TryLockError::WouldBlock))) {
            thread::sleep(Duration::from_millis(1));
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
