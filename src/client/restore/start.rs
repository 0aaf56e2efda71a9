//! Gives a new terminal the held text and the agent of a closed one.

use super::{
    plan::{AgentStart, Plan},
    report::{Remark, RestoreReport},
};
use crate::{
    client::{
        goal::{Limit, TurnWait},
        peer::Peer,
        report::{SendReport, SendUpdate},
        stop::Stop,
    },
    protocol::{
        saved::SavedTerminal,
        state::{Kind, State},
        wire::{Author, Chosen, Delivery, Label, OnBusy, Outcome, Payload, Request, Slash},
    },
};
use anyhow::Result;
use std::{cell::OnceCell, time::Duration};

/// How long the report waits for an agent. Many may be starting at once, on a machine that has just booted.
const START_PATIENCE: Duration = Duration::from_secs(60);

/// `retire` is called as soon as the new terminal has all that the closed one had. From then on it saves that itself.
pub fn furnish(
    peer: &Peer,
    saved: &SavedTerminal,
    plan: &Plan,
    author: &Author,
    retire: impl Fn() -> Result<()>,
) -> RestoreReport {
    let mut report = RestoreReport::planned(saved, plan);
    if saved.muted {
        let _ = peer.relabel(Label { muted: Some(true), ..Label::default() });
    }
    let refusals: Vec<_> = saved.held.iter().filter_map(|request| hold(peer, request).err()).collect();
    report.queued -= refusals.len();
    let retired = OnceCell::new();
    let hand_over = || {
        if refusals.is_empty() {
            retired.get_or_init(&retire);
        }
    };
    match &plan.start {
        Some(start) => {
            let remark = start_agent(peer, start, author, hand_over);
            if matches!(remark, Some(Remark::NotStarted { .. })) {
                (report.program, report.conversation) = (None, None);
            }
            report.notes.extend(remark);
        }
        None => hand_over(),
    }
    report.notes.extend(refusals.into_iter().next().map(Remark::TextRefused));
    if let Some(Err(error)) = retired.get() {
        report.notes.push(Remark::NotRetired(error.to_string()));
    }
    report.concluded(&peer.terminal)
}

fn hold(peer: &Peer, held: &Request) -> Result<(), String> {
    if !peer.terminal.takes_restored_text() {
        return Err("this nexus-shell is older than this nexus".into());
    }
    // The pid is that of a process that has gone.
    let chosen = held.chosen.clone().map(|chosen| Chosen { pid: 0, ..chosen });
    let request = Request { restored: true, chosen, ..held.clone() };
    let receipt = peer.send(&request, None, &Stop::default(), &|_| {}).receipt;
    if receipt.result == Delivery::Queued { Ok(()) } else { Err(receipt.reason.to_string()) }
}

/// Returns once the agent is at its input, asks something or has failed.
fn start_agent(peer: &Peer, start: &AgentStart, author: &Author, on_accepted: impl Fn()) -> Option<Remark> {
    let payload = Payload::Text { text: start.line.clone(), enter: true, slash: Slash::Command };
    let request = Request {
        on_busy: OnBusy::Queue,
        alone: true,
        for_shell: true,
        chosen: Some(Chosen { kind: Kind::Shell, program: peer.terminal.shell.clone(), pid: 0 }),
        ..Request::new(payload, author.clone())
    };
    let wait = TurnWait::up_to_a_dialog(Limit { timeout: Some(START_PATIENCE) });
    let SendReport { receipt, waited, .. } = peer.send(&request, Some(wait), &Stop::default(), &|update| {
        if matches!(update, SendUpdate::Report(report) if report.receipt.result.succeeded()) {
            on_accepted();
        }
    });
    let (program, waited) = (start.program.clone(), waited.unwrap_or_default());
    let Ok(Peer { terminal, .. }) = peer.fresh() else {
        return Some(Remark::NotStarted { program, cause: "the terminal closed".into() });
    };
    let status = terminal.status;
    if status.state == State::Blocked {
        return Some(Remark::Blocked);
    }
    // An agent with a daemon can come back in the middle of its turn.
    if waited.outcome == Some(Outcome::Timeout) && status.state != State::Thinking {
        return Some(Remark::StillStarting { program, cause: status.reason });
    }
    if status.kind == Kind::Agent {
        return None;
    }
    let last_line = waited.output.lines().map(str::trim).rfind(|line| !line.is_empty());
    let cause = match last_line {
        _ if !receipt.result.succeeded() => receipt.reason.to_string(),
        Some(line) => line.into(),
        None => "it ended at once".into(),
    };
    Some(Remark::NotStarted { program, cause })
}
