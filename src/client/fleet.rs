//! The terminals of several machines together. A machine that cannot be reached is one item, and holds up no other.

use super::{
    call::{Answer, Call, Folders},
    in_parallel,
    machine::{Machine, Peer},
    stop::Stop,
    watch::Event,
};
use crate::protocol::state::{State, Status, Terminal};
use anyhow::Result;
use serde_json::{Value, json};
use std::{thread, time::Duration};

const FIRST_RETRY: Duration = Duration::from_secs(1);
const LAST_RETRY: Duration = Duration::from_secs(30);

pub struct Member {
    pub peer: Peer,
    /// Its `state.json`, with any fields that this version does not know.
    json: String,
    /// Whether it is in the folders that were asked about.
    pub inside: bool,
}

impl AsRef<Terminal> for Member {
    fn as_ref(&self) -> &Terminal {
        &self.peer.terminal
    }
}

impl Member {
    pub fn json(&self) -> String {
        let Some(host) = self.peer.machine.host() else { return self.json.trim().into() };
        let mut object: serde_json::Map<_, _> = serde_json::from_str(&self.json).unwrap_or_default();
        object.insert("host".into(), host.into());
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
        let mut fleet = Self::default();
        for (machine, result) in machines.iter().zip(in_parallel(machines, |_, machine| list(machine, folders))) {
            match result {
                Ok(mut members) => {
                    // Two names for one machine must not have its terminals typed into twice.
                    members.retain(|new| fleet.members.iter().all(|old| old.peer.terminal.id != new.peer.terminal.id));
                    fleet.members.extend(members);
                }
                Err(error) if machines.len() == 1 && machine.host().is_none() => return Err(error),
                Err(error) => fleet.down.push(Down::new(machine, &error)),
            }
        }
        Ok(fleet)
    }

    pub fn here() -> Result<Self> {
        Self::survey(&[Machine::default()], &Folders::default())
    }
}

fn list(machine: &Machine, folders: &Folders) -> Result<Vec<Member>> {
    let mut members = Vec::new();
    machine.call(Call::List(folders.clone()), &Stop::default(), &mut |answer| {
        if let Answer::Listed { json, inside } = answer
            && let Ok(terminal) = serde_json::from_str(&json)
        {
            members.push(Member { peer: machine.peer(terminal), json, inside });
        }
    })?;
    Ok(members)
}

pub enum News {
    Terminal {
        event: Event,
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
        let (machine, tell) = (machine.clone(), tell.clone());
        thread::spawn(move || follow(&machine, tell));
    }
}

fn follow(machine: &Machine, tell: impl Fn(News)) {
    let (mut pause, mut told) = (FIRST_RETRY, None);
    loop {
        let result = machine.call(Call::Watch, &Stop::default(), &mut |answer| match answer {
            Answer::Change(change) => tell(News::Terminal {
                event: change.event,
                peer: machine.peer(change.terminal).into(),
                branch: change.branch,
            }),
            Answer::UpToDate => {
                (pause, told) = (FIRST_RETRY, None);
                tell(News::UpToDate(machine.clone()));
            }
            _ => {}
        });
        let down = result.err().map(|error| Down::new(machine, &error));
        if let Some(down) = down.filter(|down| told.as_ref() != Some(down)) {
            tell(News::Down(machine.clone(), told.insert(down).clone()));
        }
        thread::sleep(pause);
        pause = LAST_RETRY.min(pause * 2);
    }
}
