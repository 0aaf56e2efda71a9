//! `nexus queue --edit`: a held text in the user's editor.

use crate::{
    cli::held::how_to_resume,
    client::{peer::Peer, queue::HeldEdit},
    internals::signals,
    protocol::wire::Held,
};
use anyhow::{Context, Result, bail};
use nix::sys::signal::Signal;
use std::{
    env,
    ffi::OsString,
    fs::{self, DirBuilder, File},
    io::{self, Write},
    os::unix::fs::{DirBuilderExt, OpenOptionsExt},
    path::{Path, PathBuf},
    process::Command,
};
use uuid::Uuid;

/// Returns the queue afterwards.
pub fn edit(peer: &Peer, send_id: &str) -> Result<Vec<Held>> {
    // The folder comes first: an edit that has begun and fails leaves the text paused.
    let draft = DraftFile::new().context("cannot make a temporary folder; set TMPDIR to one that you can write to")?;
    let edit = HeldEdit::begin(peer, send_id).inspect_err(|_| draft.remove())?;
    let original = format!("{}\n", edit.text);
    match revise(&edit, &draft, &original) {
        Ok(queue) => {
            draft.remove();
            Ok(queue)
        }
        Err(error) => {
            let mut message = format!("{error:#}");
            let is_held = matches!(peer.held(send_id), Ok(Some(_)));
            if is_held {
                message += &format!(". The held text stays as it was, paused; {} lets it go on", how_to_resume(peer));
            }
            let written = fs::read(&draft.path).unwrap_or_default();
            if written.trim_ascii().is_empty() || (is_held && written == original.as_bytes()) {
                draft.remove();
            } else {
                message += &format!(". Your text is kept in {}", draft.path.display());
            }
            bail!(message)
        }
    }
}

fn revise(edit: &HeldEdit, draft: &DraftFile, original: &str) -> Result<Vec<Held>> {
    draft.write(original).with_context(|| format!("cannot write {}", draft.path.display()))?;
    run_editor(&draft.path)?;
    edit.save(&fs::read(&draft.path).with_context(|| format!("cannot read {}", draft.path.display()))?)
}

/// As in git, the setting is a shell command, and the file's name is its last argument.
fn run_editor(file: &Path) -> Result<()> {
    let set = ["VISUAL", "EDITOR"].into_iter().filter_map(env::var_os).find(|value| !value.is_empty());
    let editor = set.unwrap_or_else(|| OsString::from("vi"));
    let mut script = editor.clone();
    script.push(r#" "$@""#);
    let mut child = Command::new("sh").arg("-c").arg(script).arg("sh").arg(file).spawn().context("cannot run sh")?;
    // These keys are the editor's.
    let restorers = [Signal::SIGINT, Signal::SIGQUIT].map(signals::ignore);
    let status = child.wait();
    for restore in restorers {
        restore();
    }
    let status = status?;
    if !status.success() {
        bail!("the editor `{}` failed ({status}); $VISUAL or $EDITOR chooses it", editor.display());
    }
    Ok(())
}

/// A file in a private folder of its own, so that an editor's swap and backup files are private too.
struct DraftFile {
    folder: PathBuf,
    path: PathBuf,
}

impl DraftFile {
    fn new() -> io::Result<Self> {
        let folder = env::temp_dir().join(format!("nexus-edit-{}", Uuid::new_v4().simple()));
        DirBuilder::new().mode(0o700).create(&folder)?;
        Ok(Self { path: folder.join("held.txt"), folder })
    }

    fn write(&self, text: &str) -> io::Result<()> {
        File::options().write(true).create_new(true).mode(0o600).open(&self.path)?.write_all(text.as_bytes())
    }

    fn remove(&self) {
        let _ = fs::remove_dir_all(&self.folder);
    }
}
