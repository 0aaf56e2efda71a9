//! Closed terminals of this machine: listing them, and bringing them back.
//!
//! A restore opens an ordinary terminal and makes ordinary sends to it, so all that it types passes the gate.

mod choose;
mod plan;
mod report;
mod start;

pub use super::{spawn::Place, tmux::SESSION as TMUX_SESSION};
pub use crate::saved::{ClosedTerminal, Survey};
pub use choose::Choice;
pub use report::{Remark, RestoreReport, RestoreResult};

use super::{
    catalog, fleet, in_parallel, own,
    peer::Peer,
    spawn::{self, NewTerminal},
    tmux,
};
use crate::{
    conversation,
    hooks::Flavour,
    protocol::{saved::SavedTerminal, wire::FrontEnd},
    proxy::real_shell::locate,
    saved::SavedFolder,
    sys,
};
use anyhow::Result;
use plan::{Facts, Occupied, Plan, Step};
use std::{fs::File, path::Path};

impl ClosedTerminal {
    pub fn is_from_here(&self) -> bool {
        self.saved.host == sys::hostname()
    }
}

pub fn closed() -> Result<Survey> {
    let folder = SavedFolder::find()?;
    Ok(folder.survey().map_err(|error| folder.about(error))?)
}

/// The closed terminals, while no other restore can take them.
pub struct Restorer {
    pub survey: Survey,
    folder: SavedFolder,
    _lock: Option<File>,
}

/// A terminal that has been opened and has yet to get its text and its agent, or what is to be said instead.
enum Progress<'a> {
    Opened { closed: &'a ClosedTerminal, plan: Plan, peer: Box<Peer> },
    Over(Box<RestoreReport>),
}

impl Restorer {
    /// `on_wait` is called if another restore has to finish first.
    pub fn new(on_wait: impl FnOnce()) -> Result<Self> {
        let folder = SavedFolder::find()?;
        let lock = folder.exists().then(|| folder.lock_for_restore(on_wait));
        let lock = lock.transpose().map_err(|error| folder.about(error))?;
        Ok(Self { survey: closed()?, folder, _lock: lock })
    }

    /// The latest first.
    pub fn choose(&self, words: &[String]) -> Result<Choice<'_>> {
        choose::named(words, &self.survey.closed, &fleet::here()?)
    }

    /// Those of this machine that died or lost their window.
    pub fn accidents(&self) -> Choice<'_> {
        let closed = self.survey.closed.iter().filter(|closed| closed.cause.is_accident() && closed.is_from_here());
        Choice { closed: closed.collect(), open: Vec::new() }
    }

    pub fn forget(&self, closed: &ClosedTerminal) -> Result<()> {
        Ok(self.folder.remove(&closed.saved.id).map_err(|error| self.folder.about(error))?)
    }

    /// `on_report` hears of each terminal as soon as its outcome is known.
    pub fn restore(
        &self,
        choice: &Choice,
        place: Place,
        dry_run: bool,
        on_report: impl Fn(&RestoreReport) + Sync,
    ) -> Result<Vec<RestoreReport>> {
        let mut occupied = Occupied::by(fleet::here()?.iter().map(|peer| &peer.terminal));
        let catalog = catalog();
        let mut all: Vec<_> = choice.open.iter().map(|open| Progress::Over(RestoreReport::open(open).into())).collect();
        for &closed in &choice.closed {
            let saved = &closed.saved;
            let profile = saved.agent.as_ref().and_then(|agent| catalog.by_name(&agent.profile));
            let rules = profile.as_ref().and_then(|profile| profile.resume.as_ref());
            let step = plan::decide(saved, rules, &look_at_disk(saved), &occupied);
            all.push(self.begin(closed, step, (!dry_run).then_some(place), &mut occupied));
        }
        let author = own::author(FrontEnd::Cli);
        Ok(in_parallel(&all, |_, progress| {
            let report = match progress {
                Progress::Over(report) => RestoreReport::clone(report),
                Progress::Opened { closed, plan, peer } => {
                    start::furnish(peer, &closed.saved, plan, &author, || self.retire(closed, choice))
                }
            };
            on_report(&report);
            report
        }))
    }

    /// With no `place` nothing is changed.
    fn begin<'a>(
        &self,
        closed: &'a ClosedTerminal,
        step: Step,
        place: Option<Place>,
        occupied: &mut Occupied,
    ) -> Progress<'a> {
        let saved = &closed.saved;
        let over = |result, remark| Progress::Over(RestoreReport::without_terminal(saved, result, remark).into());
        match (step, place) {
            (Step::Refuse(remark), _) => over(RestoreResult::Failed, remark),
            (Step::Skip(remark), _) => {
                if place.is_some() {
                    let _ = self.forget(closed);
                }
                over(RestoreResult::Open, remark)
            }
            (Step::Open(plan), None) => {
                occupied.add(plan.name.as_deref().unwrap_or_default(), &plan);
                Progress::Over(RestoreReport::planned(saved, &plan).into())
            }
            (Step::Open(plan), Some(place)) => match open(saved, &plan, place) {
                Ok(peer) => {
                    occupied.add(&peer.terminal.name, &plan);
                    Progress::Opened { closed, plan, peer: peer.into() }
                }
                Err(error) => over(RestoreResult::Failed, Remark::NotOpened(format!("{error:#}"))),
            },
        }
    }

    /// The new terminal has taken over. Its name must not bring an earlier terminal back at the next restore.
    fn retire(&self, restored: &ClosedTerminal, choice: &Choice) -> Result<()> {
        for ClosedTerminal { saved, .. } in &self.survey.closed {
            let is_chosen = choice.closed.iter().any(|chosen| chosen.saved.id == saved.id);
            if saved.name == restored.saved.name && saved.host == restored.saved.host && !is_chosen {
                let _ = self.folder.supersede(saved);
            }
        }
        self.forget(restored)
    }
}

fn look_at_disk(saved: &SavedTerminal) -> Facts {
    let conversation = saved.agent.as_ref().and_then(|agent| agent.conversation.as_ref());
    Facts {
        has_folder: Path::new(plan::folder_of(saved)).is_dir(),
        has_conversation: conversation.is_some_and(|own| own.files.is_empty() || conversation::is_stored(own)),
    }
}

fn open(saved: &SavedTerminal, plan: &Plan, place: Place) -> Result<Peer> {
    // Any other name could be that of a program, which must not run again.
    let shell = saved.shell.clone().filter(|shell| Flavour::of(shell).is_some() && locate(shell).is_some());
    let new = NewTerminal {
        command: shell.into_iter().map(Into::into).collect(),
        name: plan.name.clone(),
        tags: saved.tags.clone(),
        size: spawn::USUAL_SIZE,
        cwd: Some(plan.cwd.clone().into()),
        owner: None,
    };
    match place {
        Place::NoWindow => Ok(spawn::terminal(new)?.0),
        Place::Tmux => tmux::open(&new, saved.keep),
    }
}
