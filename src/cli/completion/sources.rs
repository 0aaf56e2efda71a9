//! The live words of this machine. A source that fails offers no more.

use crate::{
    client::{
        checkout,
        fleet::{self, Detail, Fleet, Folders},
        in_parallel,
        log::LogQuery,
        machine::Machine,
        restore,
        tasks::{self, TaskHandle},
    },
    protocol::{log::first_line, text::shorten, wire::Cancel},
};
use anyhow::Result;
use std::env;

/// How many of the log's last entries are looked at for sends.
const RECENT_ENTRIES: usize = 20;
const ABOUT_COLUMNS: usize = 60;

pub struct Offer {
    pub word: String,
    /// zsh and fish show this beside the word.
    pub about: String,
}

impl Offer {
    fn new(word: &str, about: &str) -> Self {
        Self { word: word.into(), about: shorten(&first_line(about).unwrap_or_default(), ABOUT_COLUMNS) }
    }
}

type Sink<'a> = &'a (dyn Fn(Offer) + Sync);
pub type Source = fn(Sink) -> Result<()>;

pub fn names(offer: Sink) -> Result<()> {
    for peer in fleet::here()? {
        let status = &peer.terminal.status;
        offer(Offer::new(&peer.terminal.name, &format!("{}, {} in {}", status.word(), status.program, peer.folder())));
    }
    Ok(())
}

pub fn tags(offer: Sink) -> Result<()> {
    for tag in fleet::here()?.iter().flat_map(|peer| &peer.terminal.tags) {
        offer(Offer::new(tag, "tag"));
    }
    Ok(())
}

pub fn tag_targets(offer: Sink) -> Result<()> {
    tags(&|tag| offer(Offer { word: format!("@{}", tag.word), ..tag }))
}

/// Only those that would find their terminal.
pub fn aliases(offer: Sink) -> Result<()> {
    let Fleet { members, .. } = Fleet::survey_in_detail(&[Machine::default()], &Folders::default(), Detail::Aliases)?;
    let count_answering_to = |word: &str| {
        let has_alias = |member: &fleet::Member| member.aliases.iter().any(|alias| alias.word == word);
        members.iter().filter(|member| member.peer.terminal.name == word || has_alias(member)).count()
    };
    for member in &members {
        for alias in member.aliases.iter().filter(|alias| !alias.was_a_name && count_answering_to(&alias.word) == 1) {
            offer(Offer::new(&alias.word, &format!("the {} of terminal {}", alias.source, member.peer.label())));
        }
    }
    Ok(())
}

pub fn closed_names(offer: Sink) -> Result<()> {
    for closed in restore::closed()?.closed.iter().filter(|closed| closed.is_from_here()) {
        offer(Offer::new(&closed.saved.name, &format!("{}, {}", closed.cause, closed.program())));
    }
    Ok(())
}

pub fn leftover_worktrees(offer: Sink) -> Result<()> {
    for leftover in checkout::left_behind(&env::current_dir()?, &Fleet::here()?) {
        offer(Offer::new(&leftover.name, "the worktree of a closed terminal"));
    }
    Ok(())
}

pub fn programs(offer: Sink) -> Result<()> {
    for peer in fleet::here()? {
        offer(Offer::new(&peer.terminal.status.program, ""));
    }
    Ok(())
}

pub fn all_tasks(offer: Sink) -> Result<()> {
    for task in tasks::list()? {
        offer_task(&task, offer);
    }
    Ok(())
}

pub fn unfinished_tasks(offer: Sink) -> Result<()> {
    for task in tasks::list()?.iter().filter(|task| !task.has_ended()) {
        offer_task(task, offer);
    }
    Ok(())
}

fn offer_task(task: &TaskHandle, offer: Sink) {
    let record = task.record();
    for word in record.name.iter().chain([&record.id]) {
        offer(Offer::new(word, &record.command_line()));
    }
}

/// This is the one source that asks proxies, and it asks only those that say that they hold something.
pub fn held_sends(offer: Sink) -> Result<()> {
    let mut holders = fleet::here()?;
    holders.retain(|peer| peer.terminal.queued + peer.terminal.dropped > 0);
    in_parallel(&holders, |_, peer| {
        for held in peer.queue(Cancel::Nothing).unwrap_or_default() {
            offer(Offer::new(&held.send_id, &format!("{}: {}", peer.label(), held.text)));
        }
    });
    Ok(())
}

pub fn logged_sends(offer: Sink) -> Result<()> {
    let query = LogQuery { limit: Some(RECENT_ENTRIES), ..LogQuery::default() };
    for entry in Machine::default().log_excerpt(&query)?.entries.iter().filter(|entry| entry.is_of_a_send()) {
        offer(Offer::new(&entry.id, &format!("{}: {}", entry.name, entry.text.as_deref().unwrap_or_default())));
    }
    Ok(())
}
