//! `nexus name`, `tag`, `mute` and `unmute`.

use super::{exit::Exit, print};
use crate::{
    client::{self, own, peer::Peer, select},
    protocol::{state::check_label, text::printable, wire::Label},
};
use anyhow::{Context, Result, bail};

#[derive(clap::Args)]
pub struct Which {
    /// The terminals to change, in place of this one: names, ids, globs or @tags
    #[arg(long, value_name = "T", value_delimiter = ',')]
    to: Vec<String>,
}

/// Name a terminal, or print its name
#[derive(clap::Args)]
pub struct Name {
    #[arg(value_parser = check_label)]
    name: Option<String>,
    #[command(flatten)]
    which: Which,
}

/// Tag a terminal, so that --to @TAG reaches it; or print its tags
#[derive(clap::Args)]
pub struct Tag {
    #[arg(value_name = "TAG", value_delimiter = ',', value_parser = |tag: &str| check_label(tag.trim_start_matches('@')))]
    tags: Vec<String>,
    /// Take the tags away
    #[arg(long, requires = "tags")]
    remove: bool,
    #[command(flatten)]
    which: Which,
}

impl Which {
    fn among(&self, peers: &[Peer]) -> Result<Vec<Peer>> {
        if self.to.is_empty() {
            let own = own::terminal().context("this is not a nexus terminal; say which one with --to NAME")?;
            return Ok(select::several(&[own.id], peers)?);
        }
        Ok(select::several(&self.to, peers)?)
    }
}

pub fn name(args: &Name) -> Result<Exit> {
    let peers = select::terminals()?;
    let chosen = args.which.among(&peers)?;
    let Some(name) = &args.name else {
        for peer in &chosen {
            print::line(printable(&peer.terminal.name));
        }
        return Ok(Exit::Done);
    };
    let [only] = &chosen[..] else {
        bail!("{} terminals match, and a name is for one; choose it by its name or id", chosen.len())
    };
    if let Some(other) = peers.iter().find(|peer| peer.terminal.name == *name && peer.terminal.id != only.terminal.id) {
        bail!(
            "the terminal on {} is named `{name}` already; choose another name, or group them with `nexus tag`",
            other.terminal.tty
        );
    }
    Ok(apply(&chosen, Label { name: Some(name.clone()), ..Label::default() }))
}

pub fn tag(args: &Tag) -> Result<Exit> {
    let chosen = args.which.among(&select::terminals()?)?;
    if args.tags.is_empty() {
        for tag in chosen.iter().flat_map(|peer| &peer.terminal.tags) {
            print::line(printable(tag));
        }
        return Ok(Exit::Done);
    }
    let label = if args.remove {
        Label { remove_tags: args.tags.clone(), ..Label::default() }
    } else {
        Label { add_tags: args.tags.clone(), ..Label::default() }
    };
    Ok(apply(&chosen, label))
}

pub fn mute(which: &Which, muted: bool) -> Result<Exit> {
    Ok(apply(&which.among(&select::terminals()?)?, Label { muted: Some(muted), ..Label::default() }))
}

fn apply(peers: &[Peer], label: Label) -> Exit {
    let mut done = 0;
    for result in client::in_parallel(peers, |_, peer| peer.relabel(label.clone())) {
        match result {
            Ok(()) => done += 1,
            Err(error) => print::error(&error),
        }
    }
    Exit::of_count(done, peers.len())
}
