//! `nexus name`, `tag`, `mute` and `unmute`.

use super::{exit::Exit, print};
use crate::{
    cli::{
        completion,
        targets::{Chosen, Reach, TargetOptions, Targets},
    },
    client::{self, peer::Peer},
    protocol::{state::check_label, text::printable, wire::Label},
};
use anyhow::{Result, bail};

#[derive(clap::Args)]
pub struct Which {
    #[command(flatten)]
    targets: Targets,
}

/// Name this terminal or another, or print its name
#[derive(clap::Args)]
pub struct Name {
    #[arg(value_parser = check_label)]
    name: Option<String>,
    #[command(flatten)]
    options: TargetOptions,
}

/// Tag this terminal or others, so that --to @TAG reaches them; or print their tags
#[derive(clap::Args)]
pub struct Tag {
    #[arg(value_name = "TAG", value_delimiter = ',', value_parser = |tag: &str| check_label(tag.trim_start_matches('@')))]
    #[arg(add = completion::tags())]
    tags: Vec<String>,
    /// Take the tags away
    #[arg(long, requires = "tags")]
    remove: bool,
    #[command(flatten)]
    options: TargetOptions,
}

/// With nothing to set, the command only prints.
fn choose(options: &TargetOptions, has_something_to_set: bool) -> Result<Chosen> {
    options.with_words(&[]).choose_or_own(if has_something_to_set { Reach::Setting } else { Reach::Listing })
}

pub fn name(args: &Name) -> Result<Exit> {
    let chosen = choose(&args.options, args.name.is_some())?;
    let peers = chosen.peers();
    let Some(name) = &args.name else {
        for peer in &peers {
            print::line(printable(&peer.terminal.name));
        }
        return Ok(chosen.exit(peers.len()));
    };
    let [only] = &peers[..] else {
        bail!("{} terminals match, and a name is for one; choose it by its name or id", peers.len())
    };
    let has_it = |other: &&Peer| {
        other.terminal.name == *name
            && other.machine.name() == only.machine.name()
            && other.terminal.id != only.terminal.id
    };
    if let Some(other) = chosen.fleet.members.iter().map(|member| &member.peer).find(has_it) {
        bail!(
            "the terminal on {} is named `{name}` already; choose another name, or group them with `nexus tag`",
            other.terminal.tty
        );
    }
    Ok(apply(&chosen, Label { name: Some(name.clone()), ..Label::default() }))
}

pub fn tag(args: &Tag) -> Result<Exit> {
    let chosen = choose(&args.options, !args.tags.is_empty())?;
    if args.tags.is_empty() {
        for tag in chosen.targets.iter().flat_map(|target| &target.peer.terminal.tags) {
            print::line(printable(tag));
        }
        return Ok(chosen.exit(chosen.targets.len()));
    }
    let label = if args.remove {
        Label { remove_tags: args.tags.clone(), ..Label::default() }
    } else {
        Label { add_tags: args.tags.clone(), ..Label::default() }
    };
    Ok(apply(&chosen, label))
}

pub fn mute(which: &Which, muted: bool) -> Result<Exit> {
    Ok(apply(&which.targets.choose_or_own(Reach::Setting)?, Label { muted: Some(muted), ..Label::default() }))
}

fn apply(chosen: &Chosen, label: Label) -> Exit {
    let mut done = 0;
    for result in client::in_parallel(&chosen.peers(), |_, peer| peer.relabel(label.clone())) {
        match result {
            Ok(()) => done += 1,
            Err(error) => print::error(&error),
        }
    }
    chosen.exit(done)
}
