//! `nexus-send`, and `nexus send`.

mod args;
mod ask;
mod report;

pub use args::Args;

use super::{exit::Exit, print};
use crate::{
    client::{
        self,
        call::Limit,
        fleet::Fleet,
        plan::{self, Plan},
        select,
        send::{self, Report},
        stop::Stop,
    },
    config::BusyChoice,
    protocol::wire::{Delivery, OnBusy, Request},
};
use anyhow::{Result, bail};
use report::Row;
use std::io::{self, IsTerminal};

pub fn run(args: &Args) -> Result<Exit> {
    let payload = args.payload()?;
    let selector = args.selector()?;
    let config = print::load_config();
    let fleet = Fleet::survey(&args.hosts.machines(&config), &args.folders())?;
    let targets = selector.select(&fleet)?;
    let choice = args.busy_choice().unwrap_or(config.send.on_busy);
    let request = Request {
        // The setting is about text: keys for one terminal stay ungated unless an option says otherwise.
        on_busy: if args.keys.is_some() && args.busy_choice().is_none() { OnBusy::Skip } else { policy(choice) },
        alone: matches!(&targets[..], [only] if only.exact) && args.names_one() && fleet.down.is_empty(),
        ..Request::new(payload, send::sender(select::own().as_ref()))
    };
    let mut plans: Vec<_> = targets.into_iter().map(|target| Plan::new(target, &request)).collect();
    if args.template {
        (1..).zip(&mut plans).for_each(|(index, plan)| plan.fill_template(index));
    }

    if !args.yes && !args.dry_run && io::stdin().is_terminal() && io::stderr().is_terminal() {
        let about_busy = choice == BusyChoice::Ask && !args.require_all;
        if !ask::confirm(&mut plans, about_busy, &config.send.risky_words) {
            bail!("cancelled; nothing was sent");
        }
    }
    if args.require_all {
        plan::require_all(&mut plans, fleet.down.first().map(|down| down.host.as_str()));
    }
    let reports = if args.dry_run { plans.iter().map(Plan::dry_run).collect() } else { deliver(&plans, args) };
    let absent = fleet.down.iter().map(|down| {
        let report = Report::new(&down.stand_in(), Delivery::Failed, down.reason.clone());
        Row {
            label: down.host.clone(),
            host: None,
            report: Report { waited: args.wait.then(Default::default), ..report },
        }
    });
    let rows: Vec<_> =
        plans.iter().zip(reports).map(|(plan, report)| Row::new(&plan.peer, report)).chain(absent).collect();
    report::print(&rows, args);
    let results: Vec<_> = rows.iter().map(|row| row.report.receipt.result).collect();
    let outcomes: Vec<_> = rows.iter().filter_map(|row| row.report.waited.as_ref()?.outcome).collect();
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

fn deliver(plans: &[Plan], args: &Args) -> Vec<Report> {
    let (wait, progress) = (args.wait.then_some(Limit { timeout: args.timeout }), report::Progress::new(plans, args));
    client::in_parallel(plans, |index, plan| {
        plan.carry_out(wait, &Stop::default(), &|report| progress.show(index, report))
    })
}
