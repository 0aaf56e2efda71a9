//! `nexus record`.

use super::{exit::Exit, print};
use crate::{
    client::{link, select},
    protocol::{
        text::printable,
        wire::{Query, Reply},
    },
    session::cast,
};
use anyhow::{Context, Result, bail};
use signal_hook::consts::{SIGINT, SIGTERM};
use std::{
    fs::OpenOptions,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::PathBuf,
    sync::{
        Arc,
        atomic::{AtomicBool, Ordering},
    },
    time::{Duration, Instant},
};

/// Save what happens in a terminal as an asciicast, until Ctrl-C
///
/// The file holds the screen and the keys, except keys typed at a password prompt. Look at it before you share it.
#[derive(clap::Args)]
pub struct Args {
    /// A name, or 8 or more characters of an id
    target: String,
    file: PathBuf,
    /// Replace FILE if it holds something
    #[arg(long)]
    overwrite: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let (entry, path) = (select::one(&args.target)?, args.file.display());
    if !args.overwrite && args.file.metadata().is_ok_and(|found| found.len() > 0) {
        bail!("{path} exists; choose another name, or add --overwrite");
    }
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let mut link = link::connect(&entry, &Query::Record)?;
    let Reply::Cast(header) = link.expect(&entry)? else { return Err(link::unexpected(&entry)) };
    let cannot_write = || format!("cannot write {path}");
    let mut file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(&args.file)
        .with_context(cannot_write)?;
    writeln!(file, "{header}").with_context(cannot_write)?;
    print::note(format_args!("recording {} to {path}; press Ctrl-C to stop", printable(&entry.terminal.name)));
    let mut start = None;
    while !stop.load(Ordering::Relaxed) {
        match link.next(Some(Instant::now() + Duration::from_millis(100))) {
            Ok(Reply::Cast(line)) => {
                let (time, code, data): (f64, String, String) = serde_json::from_str(&line)?;
                let time = Duration::try_from_secs_f64(time - *start.get_or_insert(time)).unwrap_or_default();
                file.write_all((cast::event(time, &code, &data) + "\n").as_bytes()).with_context(cannot_write)?;
            }
            Err(link::Silence::Closed) if link::fresh_state(&entry).is_ok() => {
                bail!("the output came too fast to record; {path} holds its start")
            }
            Err(link::Silence::Closed) => break,
            Ok(_) | Err(link::Silence::TimedOut) => {}
        }
    }
    Ok(Exit::Done)
}
