//! A terminal's own folder in the runtime folder: its state, pipes, control socket and hook scripts.

use super::{
    CONTROL, RuntimeFolderError, STATE, about,
    inlet::{FRAMES, INPUT, Inlet},
    make_private,
    names::{NameClaim, NameDesk, NameTaken, Naming},
    places::is_of_ended_login,
    private_file, roots,
};
use crate::{hooks::Flavour, protocol::state::Terminal, sys};
use std::{
    fs::{self, DirBuilder, File},
    io::{self, Read, Write},
    os::unix::{
        fs::{DirBuilderExt, FileExt},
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
    name: Option<NameClaim>,
    pub frames: Inlet,
    pub input: Inlet,
    /// The setting `send.plain_lines`.
    pub takes_plain_lines: bool,
    /// Whether it goes to another runtime folder when its own has gone for good, as at the last logout.
    pub may_move: bool,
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
        let control = sys::with_short_path(folder, CONTROL, |path| UnixListener::bind(path))?;
        control.set_nonblocking(true)?;
        Ok(Self {
            root: root.into(),
            folder: folder.into(),
            nonce: nonce.into(),
            name: None,
            frames: Inlet::fifo(folder.join(FRAMES))?,
            input: Inlet::input(folder)?,
            takes_plain_lines: false,
            may_move: false,
            control,
            watched: None,
        })
    }

    /// From now on, a removal from the runtime folder raises SIGIO, which must have a handler.
    pub fn watch(&mut self) {
        self.watched = File::open(&self.root).ok().inspect(sys::signal_on_removal);
    }

    pub fn is_intact(&self) -> bool {
        [STATE, FRAMES, INPUT, CONTROL].iter().all(|name| self.folder.join(name).exists())
    }

    /// Makes the folder anew, after something removed it. Returns the terminal's name, which is `name` unless a new
    /// terminal has taken that meanwhile.
    pub fn rebuild(&mut self, name: &str) -> io::Result<String> {
        let naming = self.name.take().map_or_else(|| Naming::Preferred(name.into()), Naming::Claimed);
        self.remove();
        // Only the system can make the folder of a login, and it would mount another over ours.
        let anew = match self.folder.file_name() {
            Some(id) if self.may_move && is_of_ended_login(&self.root) => {
                Self::create(&id.to_string_lossy(), &self.nonce)?
            }
            _ => Self::create_in(&self.root, &self.folder, &self.nonce)?,
        };
        *self = Self { takes_plain_lines: self.takes_plain_lines, may_move: self.may_move, ..anew };
        self.watch();
        if let Ok(number) = name.parse::<u64>() {
            self.count(|last| last.max(number))?;
        }
        self.take_name(naming)
    }

    /// Gives a terminal that is not published yet its name, and returns that.
    pub fn take_name(&mut self, naming: Naming) -> io::Result<String> {
        let desk = NameDesk::new(Some(&self.root));
        let claim = match naming {
            Naming::NextNumber => self.claim_next_number(&desk).map_err(|error| about(&self.folder, error))?,
            Naming::Preferred(name) => desk.claim_like(&name),
            Naming::Claimed(claim) => desk.renew(claim),
        };
        Ok(self.name.insert(claim).name().into())
    }

    /// Gives up the present name for another.
    pub fn rename(&mut self, name: &str) -> Result<(), NameTaken> {
        self.name = Some(NameDesk::new(Some(&self.root)).claim(name)?);
        Ok(())
    }

    /// Numbers are not reused, so a closed terminal's name never passes to a new one.
    fn claim_next_number(&self, desk: &NameDesk) -> io::Result<NameClaim> {
        let mut taken = 0;
        loop {
            // With `taken`, this gets on even if the counter is damaged and always reads as 0.
            let number = self.count(|last| last.max(taken).wrapping_add(1))?;
            match desk.claim(&number.to_string()) {
                Ok(claim) => return Ok(claim),
                Err(_) => taken = number,
            }
        }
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
        match private_file().truncate(true).open(&new).and_then(|mut file| file.write_all(&json)) {
            Err(error) if matches!(error.kind(), io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded) => {
                self.overwrite_state(json)
            }
            written => written.and_then(|()| sys::replace_file(&new, &self.folder.join(STATE))),
        }
    }

    /// A full folder has no room for a second file, and the old state must not stand. One write covers all of it.
    fn overwrite_state(&self, mut json: Vec<u8>) -> io::Result<()> {
        let file = File::options().write(true).open(self.folder.join(STATE))?;
        json.resize(json.len().max(file.metadata()?.len() as usize), b' ');
        file.write_all_at(&json, 0)
    }

    pub fn remove(&mut self) {
        self.watched = None;
        // Whoever sees that the terminal has gone may ask for its name next.
        self.name = None;
        let _ = fs::remove_dir_all(&self.folder);
    }
}
