//! `nexus-send`, and `nexus send`.

mod args;
mod ask;
mod quoting;
mod report;

pub use args::Args;

use super::{exit::Exit, held, interruption::Interruption, print};
use crate::{
    client::{
        self,
        fleet::Fleet,
        own,
        plan::{self, Plan},
        report::{SendReport, SendUpdate},
    },
    config::BusyChoice,
    protocol::wire::Request,
};
use anyhow::{Result, bail};
use report::{ReportRow, Spinners};
use std::io::{self, IsTerminal};

pub fn run(args: &Args) -> Result<Exit> {
    let payload = args.payload()?;
    let selector = args.selector()?;
    let config = print::load_config();
    let fleet = Fleet::survey(&args.hosts.machines(&config), &args.folders())?;
    let targets = selector.select(&fleet)?;
    let choice = args.busy_choice().unwrap_or(config.send.on_busy);
    let request = Request {
        on_busy: args.policy(config.send.on_busy),
        alone: matches!(&targets[..], [only] if only.exact) && args.names_one() && fleet.down.is_empty(),
        ..Request::new(payload, own::sender())
    };
    let plan = |target| Plan { gates_keys: args.busy_choice().is_some(), ..Plan::new(target, &request) };
    let mut plans: Vec<_> = targets.into_iter().map(plan).collect();
    if args.template {
        for (index, plan) in plans.iter_mut().enumerate() {
            plan.fill_template(index + 1);
        }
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
    let mut rows: Vec<_> = plans.iter().zip(reports).map(|(plan, report)| ReportRow::new(&plan.peer, report)).collect();
    rows.extend(fleet.down.iter().map(|down| ReportRow::unreachable(down, args.wait)));
    report::print(&rows, args);
    let results: Vec<_> = rows.iter().map(|row| row.report.receipt.result).collect();
    let outcomes: Vec<_> = rows.iter().filter_map(|row| row.report.waited.as_ref()?.outcome).collect();
    Ok(Exit::of(&results, &outcomes))
}

fn deliver(plans: &[Plan], args: &Args) -> Vec<SendReport> {
    // Held text outlives the wait for it, which someone who presses Ctrl-C may not expect.
    let may_leave_text = args.wait && plans.iter().any(|plan| plan.request.on_busy.queues());
    let interruption = if may_leave_text { Interruption::catch() } else { Interruption::default() };
    let spinners = Spinners::new(plans, args);
    let reports = client::in_parallel(plans, |index, plan| {
        plan.carry_out(args.turn_wait(), &interruption.stop, &|update| match update {
            SendUpdate::Report(report) => spinners.show(index, report),
            SendUpdate::Notice(_) if args.quiet => {}
            SendUpdate::Notice(notice) => spinners.note(&held::notice(&plan.peer, notice)),
        })
    });
    drop(spinners);
    interruption.die_if_caught(|| report::print_unfinished(plans, &reports, args));
    reports
}
