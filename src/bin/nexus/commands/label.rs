//! `nexus name`, `tag`, `mute` and `unmute`.

use super::{exit::Exit, print};
use crate::{
    client::{self, link, select},
    protocol::{
        state::check_label,
        text::printable,
        wire::{Label, Query},
    },
    registry::Registration,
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
    fn among(&self, entries: &[Registration]) -> Result<Vec<Registration>> {
        if self.to.is_empty() {
            let own = select::own().context("this is not a nexus terminal; say which one with --to NAME")?;
            return select::several(&[own.id], entries);
        }
        select::several(&self.to, entries)
    }
}

pub fn name(args: &Name) -> Result<Exit> {
    let entries = select::terminals()?;
    let chosen = args.which.among(&entries)?;
    let Some(name) = &args.name else {
        chosen.iter().for_each(|entry| print::line(printable(&entry.terminal.name)));
        return Ok(Exit::Done);
    };
    let [only] = &chosen[..] else {
        bail!("{} terminals match, and a name is for one; choose it by its name or id", chosen.len())
    };
    if let Some(other) = entries.iter().find(|entry| entry.terminal.name == *name && entry.folder != only.folder) {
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
        chosen.iter().flat_map(|entry| &entry.terminal.tags).for_each(|tag| print::line(printable(tag)));
        return Ok(Exit::Done);
    }
    let (add_tags, remove_tags) =
        if args.remove { (Vec::new(), args.tags.clone()) } else { (args.tags.clone(), Vec::new()) };
    Ok(apply(&chosen, Label { add_tags, remove_tags, ..Label::default() }))
}

pub fn mute(which: &Which, muted: bool) -> Result<Exit> {
    Ok(apply(&which.among(&select::terminals()?)?, Label { muted: Some(muted), ..Label::default() }))
}

fn apply(entries: &[Registration], label: Label) -> Exit {
    let query = Query::Label(label);
    let errors: Vec<_> =
        client::in_parallel(entries, |_, entry| link::ask(entry, &query).err()).into_iter().flatten().collect();
    errors.iter().for_each(print::error);
    Exit::of_count(entries.len() - errors.len(), entries.len())
}
