//! `nexus output`.

use super::{duration, exit::Exit, print};
use crate::{
    cli::{completion, held, interruption::Interruption},
    client::{
        collect::{Collected, Reader, Retrieval, WorkKind},
        goal::Match,
        peer::Peer,
        report::WaitNotice,
        tasks::TaskStatus,
    },
    protocol::{clock::ms, text::printable, wire::Outcome},
};
use anyhow::Result;
use std::time::{Duration, Instant};

/// How long it waits with no `--timeout`.
const USUAL_WAIT: Duration = ms(30_000);
/// How often `--follow` prints what has come.
const FOLLOW_STEP: Duration = ms(100);

/// Collect the output of a task or of an earlier send, waiting for it to end
///
/// Ctrl-C ends the wait, and not the task. Text that is held stays held.
#[derive(clap::Args)]
pub struct Args {
    /// A task's id or name, or a send_id from nexus-send
    #[arg(add = completion::tasks_and_sends())]
    id: String,
    /// Print what there is so far
    #[arg(long, conflicts_with_all = ["timeout", "follow"])]
    no_block: bool,
    /// How long to wait [default: 30s, or for ever with --follow]
    #[arg(long, value_name = "D", value_parser = duration)]
    timeout: Option<Duration>,
    /// Print lines as they come
    #[arg(short, long)]
    follow: bool,
    /// Only the lines that match this
    #[arg(long, value_name = "REGEX")]
    filter: Option<Match>,
    /// Only what has come since it was last read, plainly or with --new
    #[arg(long)]
    new: bool,
    /// Print a JSON object; with --follow, one for each piece
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    let mut reader = Reader::open(&args.id)?;
    reader.filter.clone_from(&args.filter);
    if args.new {
        reader.skip_what_was_read();
    }
    let timeout = if args.follow { args.timeout } else { args.timeout.or(Some(USUAL_WAIT)) };
    let deadline = timeout.map(|timeout| Instant::now() + timeout);
    let peer = reader.terminal();
    let interruption = if peer.is_some() { Interruption::catch() } else { Interruption::default() };
    // Each step of `--follow` hears of the same pause again.
    let mut told: Option<WaitNotice> = None;
    let mut notify = |notice: WaitNotice| {
        if let Some(peer) = &peer
            && told.as_ref() != Some(&notice)
        {
            print::note(held::notice(peer, &notice));
            told = Some(notice);
        }
    };
    loop {
        let step = Instant::now() + FOLLOW_STEP;
        let is_last = !args.follow || deadline.is_some_and(|deadline| deadline <= step);
        if !args.no_block {
            reader.await_end(if is_last { deadline } else { Some(step) }, &interruption.stop, &mut notify)?;
        }
        interruption.die_if_caught(|| tell_if_held(peer.as_ref(), &args.id));
        let mut collected = reader.read(!is_last)?;
        let is_over = is_last || collected.retrieval == Retrieval::Success;
        if !is_over {
            collected.retrieval = Retrieval::NotReady;
        }
        if is_over || collected.lines > 0 {
            show(&collected, peer.as_ref(), args.json, is_over);
            // Someone who follows or searches the output takes no line away from a reader who asks for the new ones.
            if args.new || (!args.follow && args.filter.is_none()) {
                reader.mark_as_read();
            }
        }
        if is_over {
            return Ok(exit(&collected));
        }
        std::thread::sleep(step.saturating_duration_since(Instant::now()));
    }
}

fn tell_if_held(peer: Option<&Peer>, send_id: &str) {
    if let Some(peer) = peer
        && let Ok(Some(row)) = peer.held(send_id)
    {
        print::note(printable(&format!("nexus: {send_id}: {}", held::still_held(peer, &row))));
    }
}

fn show(collected: &Collected, peer: Option<&Peer>, as_json: bool, is_over: bool) {
    if as_json {
        return print::json(collected);
    }
    if collected.lines > 0 {
        print::line(print::harmless(&collected.output));
    }
    let reason = match (peer, &collected.held) {
        (Some(peer), Some(row)) => Some(held::still_held(peer, row)),
        _ => collected.reason.clone(),
    };
    if is_over && let Some(reason) = reason {
        print::note(printable(&format!("nexus: {}: {reason}", collected.id)));
    }
}

fn exit(collected: &Collected) -> Exit {
    match (collected.retrieval, collected.status) {
        _ if collected.unconfirmed => Exit::Unconfirmed,
        (Retrieval::Success, TaskStatus::Completed) => Exit::Done,
        (Retrieval::Success, _) if collected.kind == WorkKind::Send && collected.outcome.is_none() => Exit::Nothing,
        (Retrieval::Success, _) => Exit::WaitFailed,
        (Retrieval::NotReady, _) if collected.outcome == Some(Outcome::Blocked) => Exit::WaitFailed,
        _ => Exit::TimedOut,
    }
}
