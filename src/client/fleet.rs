//! The terminals of several machines together. A machine that cannot be reached is one item, and holds up no other.

pub use super::call::{Alias, ChangeKind, Detail, Folders};

use super::{
    call::{Answer, Call, ListQuery},
    in_parallel,
    machine::Machine,
    peer::Peer,
    stop::Stop,
};
use crate::{
    protocol::state::{State, Status, Terminal},
    registry,
};
use anyhow::Result;
use serde_json::{Value, json};
use std::{thread, time::Duration};

/// A machine that is down is tried again this soon, since a dropped connection is often back at once.
const FIRST_RETRY: Duration = Duration::from_secs(1);
/// The pause doubles up to this, so that one that stays down costs little.
const LAST_RETRY: Duration = Duration::from_secs(30);

/// Every live terminal of this machine.
pub fn here() -> Result<Vec<Peer>> {
    Ok(registry::list()?.into_iter().map(|entry| Peer::here(entry.terminal)).collect())
}

#[derive(Clone)]
pub struct Member {
    pub peer: Peer,
    /// Its `state.json`, with any fields that this version does not know.
    json: String,
    /// Whether it is in the folders that were asked about.
    pub inside: bool,
    /// Known only where that detail was asked for.
    pub branch: Option<String>,
    /// Known only where that detail was asked for.
    pub aliases: Vec<Alias>,
}

impl AsRef<Terminal> for Member {
    fn as_ref(&self) -> &Terminal {
        &self.peer.terminal
    }
}

impl Member {
    /// The published object, with what only the client knows: the host's name for the user, and the branch.
    pub fn json(&self) -> String {
        if self.peer.machine.host().is_none() && self.branch.is_none() {
            return self.json.trim().into();
        }
        let mut object: serde_json::Map<_, _> = serde_json::from_str(&self.json).unwrap_or_default();
        if let Some(host) = self.peer.machine.host() {
            object.insert("host".into(), host.into());
        }
        if let Some(branch) = &self.branch {
            object.insert("branch".into(), branch.as_str().into());
        }
        Value::from(object).to_string()
    }
}

/// A machine that could not be asked.
#[derive(Clone, Debug, PartialEq)]
pub struct Down {
    pub host: String,
    pub reason: String,
}

impl Down {
    fn new(machine: &Machine, error: &anyhow::Error) -> Self {
        Self { host: machine.name().into(), reason: format!("{error:#}") }
    }

    /// What stands for the machine in a report about terminals: no id, no name, and never ready.
    pub fn stand_in(&self) -> Terminal {
        let status = Status { state: State::Unknown, reason: self.reason.clone(), ..Status::default() };
        Terminal { host: self.host.clone(), status, ..Terminal::default() }
    }

    pub fn json(&self) -> Value {
        json!({"id": "", "name": "", "host": self.host, "state": State::Unknown, "ready": false, "reason": self.reason})
    }
}

#[derive(Default)]
pub struct Fleet {
    pub members: Vec<Member>,
    pub down: Vec<Down>,
}

impl Fleet {
    /// Asks all machines at once. With this machine alone, its failure is an error.
    pub fn survey(machines: &[Machine], folders: &Folders) -> Result<Self> {
        Self::survey_in_detail(machines, folders, Detail::Plain)
    }

    pub fn survey_in_detail(machines: &[Machine], folders: &Folders, detail: Detail) -> Result<Self> {
        let results = in_parallel(machines, |_, machine| list_in_detail(machine, folders, detail));
        let mut fleet = Self::default();
        for (machine, result) in machines.iter().zip(results) {
            match result {
                Ok(members) => fleet.add(members),
                Err(error) if machines.len() == 1 && machine.host().is_none() => return Err(error),
                Err(error) => fleet.down.push(Down::new(machine, &error)),
            }
        }
        Ok(fleet)
    }

    /// Two names for one machine must not have its terminals typed into twice.
    fn add(&mut self, mut members: Vec<Member>) {
        members.retain(|new| self.members.iter().all(|old| old.peer.terminal.id != new.peer.terminal.id));
        self.members.extend(members);
    }

    /// This machine alone.
    pub fn here() -> Result<Self> {
        Self::survey(&[Machine::default()], &Folders::default())
    }
}

/// The machines' answers so far, for a caller that does not wait for the last.
pub struct Survey {
    machines: Vec<Machine>,
    answers: Vec<Option<Result<Vec<Member>, Down>>>,
}

impl Survey {
    pub fn new(machines: &[Machine]) -> Self {
        Self { machines: machines.into(), answers: vec![None; machines.len()] }
    }

    /// Takes the answer of the machine at `index`, in place of any before.
    pub fn record(&mut self, index: usize, answer: Result<Vec<Member>>) {
        self.answers[index] = Some(answer.map_err(|error| Down::new(&self.machines[index], &error)));
    }

    /// The names of the machines that have not answered.
    pub fn unheard(&self) -> Vec<&str> {
        let all = self.machines.iter().zip(&self.answers);
        all.filter(|(_, answer)| answer.is_none()).map(|(machine, _)| machine.name()).collect()
    }

    /// In the order of the machines, however their answers came.
    pub fn fleet(&self) -> Fleet {
        let mut fleet = Fleet::default();
        for answer in self.answers.iter().flatten().cloned() {
            match answer {
                Ok(members) => fleet.add(members),
                Err(down) => fleet.down.push(down),
            }
        }
        fleet
    }
}

pub fn list(machine: &Machine, folders: &Folders) -> Result<Vec<Member>> {
    list_in_detail(machine, folders, Detail::Plain)
}

fn list_in_detail(machine: &Machine, folders: &Folders, detail: Detail) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    machine.call(Call::List(ListQuery { folders: folders.clone(), detail }), &Stop::default(), &mut |answer| {
        if let Answer::Listed { json, inside, branch, aliases } = answer
            && let Ok(terminal) = serde_json::from_str(&json)
        {
            members.push(Member { peer: Peer::new(machine, terminal), json, inside, branch, aliases });
        }
    })?;
    Ok(members)
}

pub enum News {
    Terminal {
        event: ChangeKind,
        peer: Box<Peer>,
        branch: Option<String>,
    },
    /// All of this machine's terminals have been told of.
    UpToDate(Machine),
    /// Nothing is known of its terminals until they are told of again, as present.
    Down(Machine, Down),
}

/// Follows each machine from a thread of its own, and keeps trying one that is down.
pub fn watch(machines: &[Machine], tell: impl Fn(News) + Clone + Send + 'static) {
    for machine in machines {
        let machine = machine.clone();
        let tell = tell.clone();
        thread::spawn(move || follow(&machine, tell));
    }
}

fn follow(machine: &Machine, tell: impl Fn(News)) {
    let mut pause = FIRST_RETRY;
    // The same failure is told of only once.
    let mut told: Option<Down> = None;
    loop {
        let result = machine.call(Call::Watch, &Stop::default(), &mut |answer| match answer {
            Answer::Change(change) => tell(News::Terminal {
                event: change.event,
                peer: Peer::new(machine, change.terminal).into(),
                branch: change.branch,
            }),
            Answer::UpToDate => {
                pause = FIRST_RETRY;
                told = None;
                tell(News::UpToDate(machine.clone()));
            }
            _ => {}
        });
        if let Err(error) = result {
            let down = Down::new(machine, &error);
            if told.as_ref() != Some(&down) {
                tell(News::Down(machine.clone(), down.clone()));
                told = Some(down);
            }
        }
        thread::sleep(pause);
        pause = LAST_RETRY.min(pause * 2);
    }
}
