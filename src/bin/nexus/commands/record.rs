//! `nexus record`.

use super::{
    exit::{Exit, Usage},
    print,
};
use crate::{
    cli::{
        completion,
        targets::{Reach, TargetOptions},
    },
    client::record::{Recorded, Recording},
    protocol::text::printable,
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
    time::Duration,
};

/// How soon Ctrl-C is noticed while nothing happens.
const SIGNAL_CHECK: Duration = Duration::from_millis(100);

/// Save what happens in a terminal as an asciicast, until Ctrl-C
///
/// The file holds the screen and the keys, except keys typed at a password prompt. Look at it before you share it.
#[derive(clap::Args)]
#[command(allow_missing_positional = true, mut_arg("hosts", |arg| arg.hide(true)))]
pub struct Args {
    /// A name, or 8 or more characters of an id
    #[arg(add = completion::terminals())]
    target: Option<String>,
    file: PathBuf,
    /// Replace FILE if it holds something
    #[arg(long)]
    overwrite: bool,
    #[command(flatten)]
    options: TargetOptions,
}

pub fn run(args: &Args) -> Result<Exit> {
    args.options.refuse_hosts()?;
    let targets = args.options.with_words(args.target.as_slice());
    if !targets.is_given() {
        return Err(Usage::error("give a terminal and a file, as in `nexus record api api.cast`"));
    }
    let peer = targets.one(Reach::Listing)?.peer;
    let path = args.file.display();
    if !args.overwrite && args.file.metadata().is_ok_and(|found| found.len() > 0) {
        bail!("{path} exists; choose another name, or add --overwrite");
    }
    let stop = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        signal_hook::flag::register(signal, stop.clone())?;
    }
    let mut recording = Recording::start(&peer)?;
    let cannot_write = || format!("cannot write {path}");
    let mut file = OpenOptions::new()
        .write(true)
        .create(true)
        .truncate(true)
        .mode(0o600)
        .open(&args.file)
        .with_context(cannot_write)?;
    writeln!(file, "{}", recording.header).with_context(cannot_write)?;
    print::note(format_args!("recording {} to {path}; press Ctrl-C to stop", printable(&peer.terminal.name)));
    while !stop.load(Ordering::Relaxed) {
        match recording.next(SIGNAL_CHECK)? {
            Recorded::Line(line) => file.write_all((line + "\n").as_bytes()).with_context(cannot_write)?,
            Recorded::Nothing => {}
            Recorded::End => break,
            Recorded::Overrun => bail!("the output came too fast to record; {path} holds its start"),
        }
    }
    Ok(Exit::Done)
}
