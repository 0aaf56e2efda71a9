//! Which folders must be watched to hear of any change to what a path leads to.

use crate::sys::{self, FolderChange};
use std::{
    collections::BTreeMap,
    fs::{self, File},
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

/// The kernel gives up on a path after as many.
const MAX_LINKS: usize = 40;
/// How often the folders are worked out at most, while something is still making them.
const MAX_ROUNDS: usize = 4;

/// Each raises SIGIO once, so a busy folder costs no more than the looks that it causes.
#[derive(Default)]
pub struct Watches {
    folders: BTreeMap<PathBuf, Watch>,
}

struct Watch {
    change: FolderChange,
    _open: Option<File>,
}

impl Watches {
    pub(super) fn clear(&mut self) {
        self.folders.clear();
    }

    /// Watches a file, or all files in a folder. It need not exist yet.
    pub fn add(&mut self, path: &Path) {
        for _ in 0..MAX_ROUNDS {
            let mut has_added = false;
            for (folder, change) in folders_for(path) {
                has_added |= self.add_folder(folder, change);
            }
            if !has_added {
                break;
            }
        }
    }

    /// Returns false if it was watched already.
    fn add_folder(&mut self, folder: PathBuf, change: FolderChange) -> bool {
        if self.folders.get(&folder).is_some_and(|watch| watch.change >= change) {
            return false;
        }
        let open = File::options().read(true).custom_flags(libc::O_DIRECTORY).open(&folder).ok();
        if let Some(open) = &open {
            sys::signal_on_change(open, change);
        }
        self.folders.insert(folder, Watch { change, _open: open });
        true
    }
}

/// The folder of each link on the way to an absolute path, and that in which the way ends.
fn folders_for(path: &Path) -> Vec<(PathBuf, FolderChange)> {
    let (mut folders, mut reached, mut rest) = (Vec::new(), PathBuf::new(), path.to_path_buf());
    while folders.len() < MAX_LINKS {
        let mut steps = rest.components();
        let Some(step) = steps.next() else {
            folders.push((reached, FolderChange::Edit));
            break;
        };
        let next = reached.join(step);
        rest = steps.as_path().into();
        match fs::symlink_metadata(&next).map(|found| found.file_type()) {
            Ok(kind) if kind.is_dir() => reached = next,
            Ok(kind) if kind.is_symlink() => {
                folders.push((reached.clone(), FolderChange::Departure));
                rest = fs::read_link(&next).unwrap_or_default().join(rest);
            }
            // A device, such as `/dev/null`, does not change, and its neighbours are written to all the time.
            Ok(kind) if !kind.is_file() => break,
            Ok(_) => rest.clear(),
            Err(_) => {
                folders.push((reached, FolderChange::Arrival));
                break;
            }
        }
    }
    folders
}

#[cfg(test)]
mod tests {
    use super::{FolderChange::*, *};
    use std::os::unix::fs::symlink;

    #[test]
    fn links_are_followed_and_a_missing_folder_is_awaited_in_its_parent() {
        let folder = tempfile::tempdir().unwrap();
        let home = folder.path().canonicalize().unwrap();
        let at = |name: &str| home.join(name);
        fs::create_dir(at("dotfiles")).unwrap();
        fs::write(at("dotfiles/c.toml"), "").unwrap();
        symlink("dotfiles", at("config")).unwrap();
        symlink("circle", at("circle")).unwrap();
        assert_eq!(folders_for(&at("config/c.toml")), [(home.clone(), Departure), (at("dotfiles"), Edit)]);
        assert_eq!(folders_for(&at("dotfiles/not/yet")), [(at("dotfiles"), Arrival)]);
        assert_eq!(folders_for(&at("circle")).len(), MAX_LINKS);
        assert_eq!(folders_for(Path::new("/dev/null")), []);
    }
}
