//! `nexus jump`.

use super::{attach, exit::Exit, print};
use crate::{
    cli::targets::{Reach, Targets},
    client::{
        attach::{AttachOptions, DetachKey},
        fleet,
        jump::{attach_in_new_window, jump},
        own,
        peer::Peer,
    },
    protocol::{
        state::Need,
        text::{printable, shell_quote},
    },
};
use anyhow::{Context, Result};
use std::{env, process::Command};

/// Go to the tmux pane that needs a person
///
/// That is the next one that is blocked, the longest blocked first, or whose queue is paused; else the one whose result
/// has gone unseen longest; else one that has dropped text. A terminal with no window is attached to.
///
/// With targets it goes to the one that they choose, or to the one among them that needs a person.
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    targets: Targets,
}

pub fn run(args: &Args) -> Result<Exit> {
    let peers = fleet::here()?;
    let peer = &destination(&args.targets)?;
    let shows_it = |other: &&Peer| {
        other.terminal.attached_to.as_ref() == Some(&peer.terminal.id) && other.terminal.tmux_pane.is_some()
    };
    let place = peers.iter().find(shows_it).filter(|_| peer.terminal.windowless).unwrap_or(peer);
    if place.terminal.windowless && attach::is_on_terminal() {
        let detach_key = DetachKey::parse(DetachKey::USUAL).map_err(anyhow::Error::msg)?;
        return attach::show(peer, &AttachOptions { detach_key, read_only: false });
    } else if place.terminal.windowless {
        attach_in_new_window(peer)?;
    } else if let Some(command) = jump(place)? {
        print::note(printable(&format!(
            "{} is now the current pane of its session; to go there, run: {command}",
            peer.label()
        )));
    }
    // The pane itself shows nothing of its queue.
    for note in peer.terminal.queue_notes() {
        let name = shell_quote(&peer.terminal.name);
        print::note(printable(&format!("{}: {note}; see `nexus queue --to {name}`", peer.label())));
    }
    Ok(Exit::Done)
}

fn destination(targets: &Targets) -> Result<Peer> {
    if !targets.is_given() {
        let all = targets.choose_or_all()?.peers();
        return neediest(all.iter().collect()).cloned().context("no other terminal needs you");
    }
    let mut chosen = targets.choose(Reach::Listing)?.peers();
    if chosen.len() > 1 {
        let is_own = own::test();
        chosen.retain(|peer| !is_own(&peer.terminal));
    }
    match &chosen[..] {
        [only] => Ok(only.clone()),
        several => neediest(several.iter().collect())
            .cloned()
            .with_context(|| format!("{} terminals match, and none needs you; name one", several.len())),
    }
}

fn neediest(mut peers: Vec<&Peer>) -> Option<&Peer> {
    let pane = current_pane();
    let socket = crate::config::tmux_socket();
    let is_here =
        |peer: &Peer| pane.is_some() && peer.terminal.tmux_pane == pane && peer.terminal.tmux_socket == socket;
    let own = own::terminal().map(|terminal| terminal.id);
    peers.retain(|peer| {
        peer.terminal.need() != Need::Nothing && (is_here(peer) || Some(&peer.terminal.id) != own.as_ref())
    });
    peers.sort_by_key(|peer| (peer.terminal.tmux_pane.is_none(), peer.terminal.urgency()));
    // From one question or paused queue the way leads to the next, so that jumping again visits them all.
    let questions =
        peers.iter().take_while(|peer| peer.terminal.need() <= Need::Resume && peer.terminal.tmux_pane.is_some());
    let questions = questions.count();
    let after = peers[..questions].iter().position(|peer| is_here(peer)).map_or(0, |at| at + 1);
    peers[..questions].rotate_left(after);
    peers.into_iter().find(|peer| !is_here(peer))
}

/// A key binding has no `$TMUX_PANE` of its own, so tmux is asked.
fn current_pane() -> Option<String> {
    env::var_os("TMUX")?;
    let shown = Command::new("tmux").args(["display-message", "-p", "#{pane_id}"]).output().ok()?;
    Some(String::from_utf8_lossy(&shown.stdout).trim().into())
}
