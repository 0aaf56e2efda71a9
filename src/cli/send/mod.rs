//! `nexus-send`, and `nexus send`.

mod args;
mod ask;
mod report;

pub use args::Args;

use super::{exit::Exit, print};
use crate::{
    client::{
        self, link,
        select::{self, Target},
        send::{self, Report},
    },
    config::BusyChoice,
    deliver::gate::{Decision, decide},
    protocol::{
        state::{Kind, State, Terminal},
        text::{fill, shell_quote},
        wire::{Delivery, OnBusy, Payload, Request},
    },
};
use anyhow::{Result, bail};
use std::{
    io::{self, IsTerminal},
    time::Instant,
};

/// One terminal and what it is to get.
struct Plan {
    target: Target,
    request: Request,
    /// Why it is not to be asked at all.
    left_out: Option<String>,
}

impl Plan {
    fn terminal(&self) -> &Terminal {
        &self.target.entry.terminal
    }

    /// What the gate would say to the published state.
    fn forecast(&self) -> Decision {
        self.left_out.clone().map_or_else(|| decide(&self.request, &self.terminal().status), Decision::Skip)
    }

    fn goes_now(&self) -> bool {
        matches!(self.forecast(), Decision::Type | Decision::Force)
    }
}

pub fn run(args: &Args) -> Result<Exit> {
    let payload = args.payload()?;
    let selector = args.selector()?;
    let config = print::load_config();
    let entries = select::terminals()?;
    let targets = selector.select(&entries)?;
    let choice = args.busy_choice().unwrap_or(config.send.on_busy);
    let request = Request {
        // The setting is about text: keys for one terminal stay ungated unless an option says otherwise.
        on_busy: if args.keys.is_some() && args.busy_choice().is_none() { OnBusy::Skip } else { policy(choice) },
        payload,
        alone: matches!(&targets[..], [only] if only.exact) && args.names_one(),
        for_shell: false,
        chosen: None,
        sender: send::sender(select::own(&entries)),
    };
    let mut plans: Vec<_> =
        (1..).zip(targets).map(|(index, target)| plan(target, index, &request, args.template)).collect();

    if !args.yes && !args.dry_run && io::stdin().is_terminal() && io::stderr().is_terminal() {
        let about_busy = choice == BusyChoice::Ask && !args.require_all;
        if !ask::confirm(&mut plans, about_busy, &config.send.risky_words) {
            bail!("cancelled; nothing was sent");
        }
    }
    if args.require_all {
        require_all(&mut plans);
    }
    let reports = if args.dry_run { plans.iter().map(forecast).collect() } else { deliver(&plans, args) };
    report::print(&reports, args);
    let results: Vec<_> = reports.iter().map(|report| report.receipt.result).collect();
    let outcomes: Vec<_> = reports.iter().filter_map(|report| report.waited.as_ref()?.outcome).collect();
    Ok(Exit::of(&results, &outcomes))
}

fn policy(choice: BusyChoice) -> OnBusy {
    match choice {
        BusyChoice::Ask | BusyChoice::Skip => OnBusy::Skip,
        BusyChoice::Queue => OnBusy::Queue,
        BusyChoice::Interrupt => OnBusy::Interrupt,
        BusyChoice::Force => OnBusy::Force,
    }
}

fn is_bound_for_shell(terminal: &Terminal) -> bool {
    let status = &terminal.status;
    matches!(status.kind, Kind::Shell | Kind::Program)
        || status.kind == Kind::Remote && !matches!(status.state, State::Waiting | State::Thinking)
}

fn plan(target: Target, index: usize, common: &Request, template: bool) -> Plan {
    let terminal = &target.entry.terminal;
    let mut request =
        Request { for_shell: target.for_shell, chosen: Some((&terminal.status).into()), ..common.clone() };
    if let (Payload::Text { text, .. }, true) = (&mut request.payload, template) {
        *text = fill(text, |key| {
            let value = match key {
                "name" => terminal.name.clone(),
                "index" => index.to_string(),
                "cwd" => terminal.cwd.clone(),
                _ => return None,
            };
            Some(if is_bound_for_shell(terminal) { shell_quote(&value) } else { value })
        });
    }
    Plan { target, request, left_out: None }
}

/// Asks every proxy afresh, and leaves all out unless all are ready.
fn require_all(plans: &mut [Plan]) {
    let objections = client::in_parallel(plans, |_, plan| match link::fresh_state(&plan.target.entry) {
        Ok(terminal) => {
            match decide(&Request { on_busy: OnBusy::Skip, alone: false, ..plan.request.clone() }, &terminal.status) {
                Decision::Skip(reason) => Some(reason),
                _ => None,
            }
        }
        Err(error) => Some(error.to_string()),
    });
    let Some(first) = objections.iter().position(Option::is_some) else { return };
    let because = format!("--require-all, and {} is not ready", plans[first].terminal().name);
    for (plan, objection) in plans.iter_mut().zip(objections) {
        plan.left_out = objection.or(Some(because.clone()));
    }
}

fn forecast(plan: &Plan) -> Report {
    let reason = &plan.terminal().status.reason;
    let (result, reason) = match plan.forecast() {
        Decision::Type => (Delivery::WouldSend, reason.clone()),
        Decision::Force => (Delivery::WouldSend, format!("ready or not ({reason})")),
        Decision::Interrupt => (Delivery::WouldSend, format!("after interrupting ({reason})")),
        Decision::Queue => (Delivery::WouldQueue, reason.clone()),
        Decision::Skip(reason) => (Delivery::Skipped, reason),
    };
    Report::new(plan.terminal(), result, reason)
}

fn deliver(plans: &[Plan], args: &Args) -> Vec<Report> {
    let deadline = args.timeout.map(|timeout| Instant::now() + timeout);
    let progress = report::Progress::new(plans.iter().map(Plan::terminal), args);
    client::in_parallel(plans, |index, plan| {
        if plan.left_out.is_some() {
            return Report { waited: args.wait.then(Default::default), ..forecast(plan) };
        }
        let mut sent = send::send(&plan.target.entry, &plan.request, args.wait);
        if args.wait {
            progress.show(index, &sent.report);
            sent.wait(deadline);
            progress.show(index, &sent.report);
        }
        sent.report
    })
}
