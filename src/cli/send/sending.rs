//! One send, from listing the machines to the exit code. A machine that is slow holds up no other, where that is safe.

use super::{
    Args, ask,
    report::{self, Report, ReportRow, Spinners},
};
use crate::{
    cli::{
        exit::Exit,
        held,
        interruption::Interruption,
        print,
        targets::{self, Reach, Targets},
    },
    client::{
        self,
        fleet::{self, Fleet, Member, Survey},
        machine::Machine,
        own,
        plan::{self, Plan},
        report::SendUpdate,
        select::{Selector, Target},
        stop::Stop,
    },
    config::{BusyChoice, Config},
    protocol::{
        clock::ms,
        wire::{FrontEnd, OnBusy, Payload, Request},
    },
};
use anyhow::{Result, bail};
use std::{
    io::{self, IsTerminal},
    panic::{self, AssertUnwindSafe},
    sync::mpsc::{self, Receiver, Sender},
    thread,
    time::{Duration, Instant},
};

/// Machines that answer within this long share one question to the user, and results that do share one table.
const TOGETHER: Duration = ms(1000);

enum Event {
    /// The terminals of the machine at this index.
    Listed(usize, Result<Vec<Member>>),
    /// The results of one machine.
    Served(Vec<ReportRow>),
    Interrupted,
}

pub struct Sending<'a> {
    args: &'a Args,
    config: Config,
    targets: Targets,
    selector: Selector,
    request: Request,
    machines: Vec<Machine>,
    survey: Survey,
    /// Those that are under way or done.
    plans: Vec<Plan>,
    /// How many machines have not given their results.
    serving: usize,
    report: Report<'a>,
    spinners: Spinners,
    stop: Stop,
    interruption: Option<Interruption>,
    sender: Sender<thread::Result<Event>>,
    events: Receiver<thread::Result<Event>>,
}

impl<'a> Sending<'a> {
    pub fn new(args: &'a Args) -> Result<Self> {
        let payload = args.payload()?;
        let targets = args.targets()?;
        let config = print::load_config();
        let machines = targets.options.hosts.machines(&config);
        let (sender, events) = mpsc::channel();
        Ok(Self {
            args,
            selector: targets.selector(Reach::Typing),
            targets,
            request: Request {
                on_busy: args.policy(config.send.on_busy),
                ..Request::new(payload, own::author(FrontEnd::Cli))
            },
            config,
            survey: Survey::new(&machines),
            plans: Vec::new(),
            serving: 0,
            report: Report::new(args, &machines),
            machines,
            spinners: Spinners::new(args),
            stop: Stop::default(),
            interruption: None,
            sender,
            events,
        })
    }

    pub fn run(mut self) -> Result<Exit> {
        let fleet = self.gather()?;
        // A send starts without the last machines only if every word has found its terminal, so none is an alias then.
        if self.survey.unheard().is_empty() {
            targets::resolve_aliases(&mut self.selector, &fleet, &self.machines)?;
        }
        let targets = self.selector.select(&fleet)?;
        let is_whole = fleet.down.is_empty() && self.survey.unheard().is_empty();
        self.request.alone = matches!(&targets[..], [only] if only.exact) && self.targets.names_one() && is_whole;
        let mut plans = self.plan(targets);
        if !self.confirm(&mut plans) {
            bail!("cancelled; nothing was sent");
        }
        if self.args.require_all {
            plan::require_all(&mut plans, fleet.down.first().map(|down| down.host.as_str()));
        }
        self.report.add_unreachable(&fleet.down);
        self.serve(plans);
        self.follow();

        self.spinners.clear();
        if let Some(interruption) = &self.interruption {
            interruption.die_if_caught(|| report::print_unfinished(self.report.rows(), self.args));
        }
        self.report.print_new(false);
        Ok(self.report.exit())
    }

    /// A panic is passed on, since we would wait for its event for ever.
    fn spawn(&self, work: impl FnOnce() -> Event + Send + 'static) {
        let sender = self.sender.clone();
        thread::spawn(move || drop(sender.send(panic::catch_unwind(AssertUnwindSafe(work)))));
    }

    /// `None` at the deadline.
    fn next_event(&self, deadline: Option<Instant>) -> Option<Event> {
        let event = match deadline {
            Some(deadline) => self.events.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()?,
            None => self.events.recv().ok()?,
        };
        Some(event.unwrap_or_else(|panic| panic::resume_unwind(panic)))
    }

    /// Lists the machines, until all have answered or the send can start without the rest.
    fn gather(&mut self) -> Result<Fleet> {
        // A lone machine cannot be late, so there is no survey to follow.
        if self.machines.len() == 1 {
            self.survey = Survey::new(&[]);
            return Fleet::survey(&self.machines, &self.targets.options.folders());
        }
        for (index, machine) in self.machines.iter().cloned().enumerate() {
            let folders = self.targets.options.folders();
            self.spawn(move || Event::Listed(index, fleet::list(&machine, &folders)));
        }
        let mut patience = Some(Instant::now() + TOGETHER);
        while !self.survey.unheard().is_empty() {
            if let Some(Event::Listed(index, answer)) = self.next_event(patience) {
                self.survey.record(index, answer);
            } else {
                patience = None;
                if !self.args.quiet && !self.args.json && io::stderr().is_terminal() {
                    print::note(format_args!("waiting for {}", self.survey.unheard().join(", ")));
                }
            }
            if patience.is_none() && self.can_start_early() {
                break;
            }
        }
        Ok(self.survey.fleet())
    }

    /// Whether what is typed, and where, is the same whatever the other machines answer. A name that has not been
    /// found yet may be a typo, for which nothing is sent.
    fn can_start_early(&self) -> bool {
        let args = self.args;
        let numbers_them =
            args.template && matches!(&self.request.payload, Payload::Text { text, .. } if text.contains("{index}"));
        // For a terminal that is the only target, the gate allows more, and the output has no heading.
        let output_is_captured = args.wait && !io::stdout().is_terminal();
        let must_know_if_alone = self.targets.names_one()
            && (args.keys.is_some() || self.request.on_busy == OnBusy::Force || output_is_captured);
        if args.json || args.require_all || numbers_them || must_know_if_alone {
            return false;
        }
        self.selector.select(&self.survey.fleet()).is_ok_and(|targets| !targets.is_empty())
    }

    fn plan(&self, targets: Vec<Target>) -> Vec<Plan> {
        let gates_keys = self.args.busy_choice().is_some();
        let mut plans: Vec<_> =
            targets.into_iter().map(|target| Plan { gates_keys, ..Plan::new(target, &self.request) }).collect();
        if self.args.template {
            for (index, plan) in plans.iter_mut().enumerate() {
                plan.fill_template(index + 1);
            }
        }
        plans
    }

    fn confirm(&self, plans: &mut [Plan]) -> bool {
        let args = self.args;
        if args.yes || args.dry_run || !io::stdin().is_terminal() || !io::stderr().is_terminal() {
            return true;
        }
        let choice = args.busy_choice().unwrap_or(self.config.send.on_busy);
        let about_busy = choice == BusyChoice::Ask && !args.require_all;
        self.spinners.hidden(|| ask::confirm(plans, &self.plans, about_busy, &self.config.send.risky_words))
    }

    /// Starts to carry these out, each machine's in a thread of its own.
    fn serve(&mut self, plans: Vec<Plan>) {
        if self.args.dry_run {
            self.report.add(plans.iter().map(|plan| ReportRow::new(&plan.peer, plan.dry_run())).collect());
        } else {
            // Held text outlives the wait for it, which someone who presses Ctrl-C may not expect.
            if self.args.wait && plans.iter().any(|plan| plan.request.on_busy.queues()) {
                self.catch_interruption();
            }
            for of_machine in plans.chunk_by(|one, next| one.peer.machine.name() == next.peer.machine.name()) {
                self.deliver(of_machine.into());
            }
        }
        self.plans.extend(plans);
    }

    fn catch_interruption(&mut self) {
        if self.interruption.is_some() {
            return;
        }
        let stop = self.stop.clone();
        let sender = self.sender.clone();
        self.interruption.insert(Interruption::catch()).stop.then(move || {
            stop.stop();
            let _ = sender.send(Ok(Event::Interrupted));
        });
    }

    fn deliver(&mut self, plans: Vec<Plan>) {
        let wait = self.args.turn_wait();
        let quiet = self.args.quiet;
        let stop = self.stop.clone();
        let spinners = self.spinners.clone();
        let own_spinners: Vec<_> = plans.iter().map(|plan| spinners.add(&plan.peer)).collect();
        self.serving += 1;
        self.spawn(move || {
            Event::Served(client::in_parallel(&plans, |index, plan| {
                let report = plan.carry_out(wait, &stop, &|update| match update {
                    SendUpdate::Report(report) => own_spinners[index].show(report),
                    SendUpdate::Notice(_) if quiet => {}
                    SendUpdate::Notice(notice) => spinners.hidden(|| print::note(held::notice(&plan.peer, notice))),
                });
                plan.peer.count_as_seen(report.waited.as_ref().and_then(|waited| waited.outcome));
                ReportRow::new(&plan.peer, report)
            }))
        });
    }

    /// Serves the machines that answer late, and prints results while others are awaited.
    fn follow(&mut self) {
        let mut print_at = None;
        while self.serving > 0 || !(self.survey.unheard().is_empty() || self.stop.has_come()) {
            if self.report.has_new() && !self.args.json && !self.stop.has_come() {
                print_at.get_or_insert(Instant::now() + TOGETHER);
            }
            match self.next_event(print_at) {
                Some(Event::Listed(index, answer)) if !self.stop.has_come() => self.serve_late(index, answer),
                Some(Event::Served(rows)) => {
                    self.serving -= 1;
                    self.report.add(rows);
                }
                Some(Event::Listed(..) | Event::Interrupted) => print_at = None,
                None => {
                    print_at = None;
                    self.spinners.hidden(|| self.report.print_new(true));
                }
            }
        }
    }

    /// Others have had the text, so what would have stopped the whole send stops only this machine's part.
    fn serve_late(&mut self, index: usize, answer: Result<Vec<Member>>) {
        self.survey.record(index, answer);
        let mut targets = self.selector.select(&self.survey.fleet()).unwrap_or_else(|error| {
            self.survey.record(index, Err(error.into()));
            Vec::new()
        });
        self.report.add_unreachable(&self.survey.fleet().down);
        targets.retain(|target| self.plans.iter().all(|plan| plan.terminal().id != target.peer.terminal.id));
        let mut plans = self.plan(targets);
        let is_confirmed = self.confirm(&mut plans);
        if !is_confirmed || self.stop.has_come() {
            for plan in &mut plans {
                plan.left_out = Some("cancelled".into());
            }
        }
        self.serve(plans);
    }
}
