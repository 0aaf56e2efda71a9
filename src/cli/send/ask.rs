//! The one question that `nexus-send` asks on a terminal, and only when there is cause.

use crate::{
    cli::print,
    client::plan::{self, Plan},
    protocol::{text::printable, wire::OnBusy},
};
use std::io::{self, Write};

/// Returns whether to go on, with the plans changed to fit the answer. `earlier` have gone out already.
pub fn confirm(plans: &mut [Plan], earlier: &[Plan], about_busy: bool, risky_words: &[String]) -> bool {
    let busy: Vec<_> = plans.iter().filter(|plan| about_busy && plan.is_busy()).collect();
    let mut warnings = plan::warnings(plans, about_busy, risky_words);
    // With no risky words, the only warning is of shells together with agents, which may be on different machines.
    let mixing = |plans: &[Plan]| plan::warnings(plans, about_busy, &[]);
    if mixing(earlier).is_empty() && mixing(plans).is_empty() {
        warnings.extend(mixing(&[earlier, plans].concat()));
    }
    if busy.is_empty() && warnings.is_empty() {
        return true;
    }
    for warning in &warnings {
        print::note(printable(warning));
    }
    if busy.is_empty() {
        settle(plans, None);
        return matches!(answer("Send it? [y/N] ").as_deref(), Some("y" | "yes"));
    }
    print::note(format_args!("{} of {} not ready:", busy.len(), plans.len()));
    let row = |plan: &&Plan| {
        vec![plan.peer.label(), plan.terminal().status.word().into(), plan.terminal().status.reason.clone()]
    };
    for line in print::table(&busy.iter().map(row).collect::<Vec<_>>(), None) {
        print::note(format_args!("  {line}"));
    }
    let default = if warnings.is_empty() { "skip" } else { "cancel" };
    let on_busy = loop {
        let Some(word) = answer(&format!("[s]kip, [q]ueue, [i]nterrupt, [f]orce or [c]ancel? [{default}] ")) else {
            return false;
        };
        match if word.is_empty() { default } else { &word } {
            "s" | "skip" | "y" | "yes" => break OnBusy::Skip,
            "q" | "queue" => break OnBusy::AfterSuccess,
            "i" | "interrupt" => break OnBusy::Interrupt,
            "f" | "force" => break OnBusy::Force,
            "c" | "cancel" | "n" | "no" => return false,
            _ => {}
        }
    };
    settle(plans, Some(on_busy));
    true
}

fn settle(plans: &mut [Plan], on_busy: Option<OnBusy>) {
    if let Some(caveat) = plan::settle(plans, on_busy) {
        print::note(printable(&caveat));
    }
}

fn answer(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{question}");
    let mut line = String::new();
    match io::stdin().read_line(&mut line) {
        Ok(0) | Err(_) => None,
        Ok(_) => Some(line.trim().to_lowercase()),
    }
}
