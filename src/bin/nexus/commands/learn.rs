//! `nexus learn`.

use super::{exit::Exit, print};
use crate::{
    cli::{
        completion,
        targets::{Reach, TargetOptions},
    },
    client::{
        peer::Peer,
        record::{Recorded, Recording},
    },
    config,
    internals::{Footage, LearnError, Learned, Subject, learn},
    protocol::{
        state::{Kind, RuleSource, State},
        text::printable,
    },
};
use anyhow::{Context, Result, anyhow, bail};
use std::{
    fs,
    path::{Path, PathBuf},
    thread,
    time::{Duration, Instant},
};

/// How long a terminal is watched. A caret that blinks shows within this time.
const WATCH: Duration = Duration::from_millis(1200);
/// How long the terminal may take to be ready by its new profile, and how often it is asked.
const SETTLE: Duration = Duration::from_secs(4);
const ASK_EVERY: Duration = Duration::from_millis(100);

/// Write a profile for an AI CLI from what it shows
///
/// Naming a terminal is your word that it holds an agent at its empty input. Nothing is typed there. A recording also
/// teaches the signs of work and the dialogs in it. The profile is in force at once, and one that it replaces is kept.
#[derive(clap::Args)]
pub struct Args {
    /// A name, or 8 or more characters of an id
    #[arg(required_unless_present_any = ["from", "to"], conflicts_with = "from", add = completion::terminals())]
    target: Option<String>,
    /// The same as TARGET
    #[arg(long, value_name = "T", conflicts_with_all = ["target", "from"], add = completion::terminals())]
    to: Option<String>,
    /// Learn from an asciicast, from `nexus record` or asciinema
    #[arg(long, value_name = "FILE", requires = "program")]
    from: Option<PathBuf>,
    /// The agent's command [default: the terminal's program; behind ssh it must be given]
    #[arg(long, value_name = "NAME")]
    program: Option<String>,
    /// Print the profile, and write nothing
    #[arg(long)]
    print: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let named = args.program.as_deref().map(Subject::called).transpose().map_err(|problem| anyhow!(problem))?;
    let word = args.target.clone().or(args.to.clone());
    let peer =
        word.map(|word| TargetOptions::default().with_words(&[word]).one(Reach::Listing)?.peer.fresh()).transpose()?;
    let learned = match (&peer, &args.from, named) {
        (Some(peer), _, None) if !args.print && is_read_well(peer) => {
            let terminal = &peer.terminal;
            print::line(format_args!(
                "{} is ready by the profile of {}, so nothing was written.",
                printable(&terminal.name),
                terminal.status.program
            ));
            return Ok(Exit::Done);
        }
        (Some(peer), _, named) => from_terminal(peer, named)?,
        (None, Some(file), Some(subject)) => from_file(file, &subject)?,
        _ => bail!("name a terminal, or give --from and --program"),
    };
    if args.print {
        print::piece(&learned.profile);
        return Ok(Exit::Done);
    }
    save(&learned)?;
    if let Some(peer) = &peer {
        report_effect(peer);
    }
    if !learned.gaps.is_empty() {
        print::line("Not learned:");
    }
    for gap in &learned.gaps {
        print::line(format_args!("- {gap}"));
    }
    if peer.is_some() && !learned.gaps.is_empty() {
        print::line("A recording with a turn and a dialog teaches more: see `nexus record` and `nexus learn --from`.");
    }
    Ok(Exit::Done)
}

fn is_read_well(peer: &Peer) -> bool {
    let status = &peer.terminal.status;
    status.ready && status.kind == Kind::Agent && matches!(status.rules, Some(RuleSource::Builtin | RuleSource::User))
}

fn from_file(file: &Path, subject: &Subject) -> Result<Learned> {
    let path = file.display();
    let cast = fs::read_to_string(file).with_context(|| format!("cannot read {path}"))?;
    learn(&cast, Footage::Sitting, subject).map_err(|error| match error {
        LearnError::BadRecording(_) => anyhow!("{path}, {error}"),
        LearnError::NoBox => {
            anyhow!("{path}: {error}; record the agent while it waits for a few seconds, and then type a prompt")
        }
    })
}

fn from_terminal(peer: &Peer, named: Option<Subject>) -> Result<Learned> {
    let (name, status) = (printable(&peer.terminal.name), &peer.terminal.status);
    if status.kind == Kind::Shell {
        bail!("{name} holds a shell; start the agent there, and run this from another terminal");
    }
    let subject = match (named, status.kind) {
        (Some(subject), _) => Ok(subject),
        (None, Kind::Agent) if status.rules != Some(RuleSource::User) => Subject::called(&status.program),
        (None, Kind::Remote) => Err(format!("its program is behind {}; name it with --program", status.program)),
        (None, _) => Subject::in_foreground(&peer.explain()?.evidence.kernel),
    };
    let subject = subject.map_err(|problem| anyhow!("{name}: {problem}"))?;
    learn(&watch(peer)?, Footage::EmptyInput, &subject).map_err(|error| {
        anyhow!("{name}: {error}; close any dialog there, empty the input, and let the work end. Some agents show their caret only while their terminal has the focus")
    })
}

/// A short recording.
fn watch(peer: &Peer) -> Result<String> {
    let mut recording = Recording::start(peer)?;
    let mut cast = recording.header.clone();
    let end = Instant::now() + WATCH;
    while let Some(left) = end.checked_duration_since(Instant::now()) {
        match recording.next(left)? {
            Recorded::Line(line) => cast.extend(["\n", &line]),
            Recorded::Nothing => {}
            Recorded::End => bail!("{} has closed", printable(&peer.terminal.name)),
            Recorded::Overrun => bail!("{} is printing too fast to be at its input", printable(&peer.terminal.name)),
        }
    }
    Ok(cast)
}

fn save(learned: &Learned) -> Result<()> {
    let folder = config::profiles_folder().context("there is no config folder; set HOME, or use --print")?;
    let path = folder.join(format!("{}.toml", learned.name));
    let shown = |path: &Path| printable(&config::tilde(&path.to_string_lossy()));
    let cannot_write = || format!("cannot write {}; --print shows the profile", shown(&path));
    fs::create_dir_all(&folder).with_context(cannot_write)?;
    let old = fs::read(&path).ok().filter(|old| old != learned.profile.as_bytes());
    let backup = old
        .as_ref()
        .and_then(|_| (1..).map(|number| path.with_extension(format!("toml.old{number}"))).find(|path| !path.exists()));
    if let (Some(old), Some(backup)) = (&old, &backup) {
        fs::write(backup, old).with_context(cannot_write)?;
    }
    // Running terminals read the folder at every change, so the file appears whole.
    let draft = folder.join(format!(".{}.new", learned.name));
    fs::write(&draft, &learned.profile).and_then(|()| fs::rename(&draft, &path)).with_context(cannot_write)?;
    print::line(format_args!("Wrote {}.", shown(&path)));
    if let Some(backup) = backup {
        print::line(format_args!("The profile that was there is now {}.", shown(&backup)));
    }
    Ok(())
}

fn report_effect(peer: &Peer) {
    let name = printable(&peer.terminal.name);
    if !peer.terminal.reloads_settings() {
        return print::line(format_args!("{name} runs an older nexus; start the agent in a new terminal."));
    }
    let end = Instant::now() + SETTLE;
    let mut now = peer.reload();
    while now.as_ref().is_ok_and(|now| now.terminal.status.state != State::Waiting || !now.terminal.status.ready)
        && Instant::now() < end
    {
        thread::sleep(ASK_EVERY);
        now = peer.fresh();
    }
    match now.map(|now| now.terminal.status) {
        Ok(status) if status.ready => print::line(format_args!("{name} is ready.")),
        Ok(status) => print::line(format_args!("{name} is not ready yet ({}).", printable(&status.reason))),
        Err(error) => print::error(&error),
    }
}
