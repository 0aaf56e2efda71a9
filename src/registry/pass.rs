//! Proof that a viewer may write to a terminal's folder. A sandboxed command may reach the control socket, but cannot
//! make one of these, so it cannot attach and type into a window.

use super::private_file;
use std::{
    fs::{self, File, Permissions},
    io::{self, Write},
    os::unix::fs::{OpenOptionsExt, PermissionsExt},
    path::{Path, PathBuf},
};
use uuid::Uuid;

/// A file that holds a secret. Such a command can list the folder, so nobody may read the file until it is spent.
/// Dropping this removes it.
pub struct Pass {
    token: String,
    file: PathBuf,
}

impl Pass {
    pub fn issue(folder: &Path) -> io::Result<Self> {
        let name = Uuid::new_v4();
        let pass = Self { token: format!("{name}:{}", Uuid::new_v4()), file: file_of(folder, name) };
        private_file().mode(0o200).open(&pass.file)?.write_all(pass.token.as_bytes())?;
        Ok(pass)
    }

    pub fn token(&self) -> String {
        self.token.clone()
    }

    /// Returns whether it was issued. It counts once.
    pub fn redeem(folder: &Path, token: &str) -> bool {
        let name = token.split_once(':').and_then(|(name, _)| Uuid::try_parse(name).ok());
        name.is_some_and(|name| spend(&file_of(folder, name)).is_ok_and(|issued| issued == token))
    }
}

impl Drop for Pass {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.file);
    }
}

fn spend(file: &Path) -> io::Result<String> {
    fs::set_permissions(file, Permissions::from_mode(0o600))?;
    let opened = File::open(file);
    fs::remove_file(file)?;
    io::read_to_string(opened?)
}

fn file_of(folder: &Path, name: Uuid) -> PathBuf {
    folder.join(format!("pass-{name}"))
}
