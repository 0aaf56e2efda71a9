//! The one question that `nexus-send` asks on a terminal, and only when there is cause.

use super::{Plan, is_bound_for_shell};
use crate::{
    cli::print,
    deliver::gate::Decision,
    protocol::{
        state::Kind,
        text::{file_name, printable},
        wire::{OnBusy, Payload},
    },
};
use std::io::{self, Write};

/// Returns whether to go on, with the plans changed to fit the answer.
pub fn confirm(plans: &mut [Plan], about_busy: bool, risky_words: &[String]) -> bool {
    let is_busy = |plan: &&Plan| about_busy && !plan.goes_now() && !plan.terminal().status.is_ready();
    let busy: Vec<_> = plans.iter().filter(is_busy).collect();
    let may_get: Vec<_> =
        plans.iter().filter(|plan| is_busy(plan) || !matches!(plan.forecast(), Decision::Skip(_))).collect();
    let warnings = warnings(&may_get, risky_words);
    if busy.is_empty() && warnings.is_empty() {
        return true;
    }
    warnings.iter().for_each(|warning| print::note(printable(warning)));
    if busy.is_empty() {
        return matches!(answer("Send it? [y/N] ").as_deref(), Some("y" | "yes")) && leave_out_skipped(plans);
    }
    print::note(format_args!("{} of {} not ready:", busy.len(), plans.len()));
    let row = |plan: &&Plan| {
        vec![plan.terminal().name.clone(), plan.terminal().status.word().into(), plan.terminal().status.reason.clone()]
    };
    print::table(&busy.iter().map(row).collect::<Vec<_>>(), None)
        .iter()
        .for_each(|line| print::note(format_args!("  {line}")));
    let default = if warnings.is_empty() { "skip" } else { "cancel" };
    let on_busy = loop {
        let Some(word) = answer(&format!("[s]kip, [q]ueue, [i]nterrupt, [f]orce or [c]ancel? [{default}] ")) else {
            return false;
        };
        match if word.is_empty() { default } else { &word } {
            "s" | "skip" | "y" | "yes" => break OnBusy::Skip,
            "q" | "queue" => break OnBusy::Queue,
            "i" | "interrupt" => break OnBusy::Interrupt,
            "f" | "force" => break OnBusy::Force,
            "c" | "cancel" | "n" | "no" => return false,
            _ => {}
        }
    };
    // The answer is about the terminals that were listed. One that has become busy since is skipped.
    plans.iter_mut().filter(|plan| !plan.goes_now()).for_each(|plan| plan.request.on_busy = on_busy);
    leave_out_skipped(plans)
}

/// A terminal that the user was told would be skipped stays skipped, even if it is ready by now.
fn leave_out_skipped(plans: &mut [Plan]) -> bool {
    for plan in plans {
        if let Decision::Skip(reason) = plan.forecast() {
            plan.left_out = Some(reason);
        }
    }
    true
}

fn warnings(plans: &[&Plan], risky_words: &[String]) -> Vec<String> {
    let Some(Payload::Text { text, .. }) = plans.first().map(|plan| &plan.request.payload) else { return Vec::new() };
    let names = |test: &dyn Fn(&Plan) -> bool| {
        plans.iter().filter(|plan| test(plan)).map(|plan| &*plan.terminal().name).collect::<Vec<_>>().join(", ")
    };
    let shells = names(&|plan| is_bound_for_shell(plan.terminal()));
    let ready_shells =
        names(&|plan| is_bound_for_shell(plan.terminal()) && !matches!(plan.forecast(), Decision::Skip(_)));
    let agents =
        names(&|plan| plan.terminal().status.kind == Kind::Agent && !matches!(plan.forecast(), Decision::Skip(_)));
    let mixed = (!ready_shells.is_empty() && !agents.is_empty())
        .then(|| format!("This goes to shells ({ready_shells}), which will run it, and to agents ({agents})."));
    let risky = risky_words.iter().find(|word| !shells.is_empty() && has_word(text, word));
    mixed
        .into_iter()
        .chain(risky.map(|word| format!("The text has `{word}`, and shells would run it ({shells}).")))
        .collect()
}

/// `risky` may be several words. A path before a word, or `.ext4` after it, does not hide it.
fn has_word(text: &str, risky: &str) -> bool {
    let words: Vec<_> =
        text.split(|c: char| c.is_whitespace() || ";&|()`'\"\\".contains(c)).filter(|word| !word.is_empty()).collect();
    let wanted: Vec<_> = risky.split_whitespace().collect();
    let same = |(word, wanted): (&&str, &&str)| word == wanted || file_name(word).split('.').next() == Some(wanted);
    !wanted.is_empty() && words.windows(wanted.len()).any(|window| window.iter().zip(&wanted).all(same))
}

fn answer(question: &str) -> Option<String> {
    let _ = write!(io::stderr(), "{question}");
    let mut line = String::new();
    (io::stdin().read_line(&mut line).ok()? > 0).then(|| line.trim().to_lowercase())
}

#[cfg(test)]
mod tests {
    use super::has_word;

    #[test]
    fn risky_words_are_whole_words() {
        assert!(
            has_word("cd x&&/bin/rm -r y", "rm")
                && has_word("mkfs.ext4 /dev/x", "mkfs")
                && has_word("git  push -f", "git push")
        );
        assert!(!has_word("terraform plan", "rm") && !has_word("anything", ""));
    }
}
