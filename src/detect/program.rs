//! Judges a program that is not a shell, by the rules that `foreground` has chosen for it.

use super::{
    catalog::Catalog,
    evidence::{Evidence, Finding, Question},
    foreground::Rules,
    line::{Looks, PromptLine},
    profile::{Profile, matches},
    question,
    relay::Relayed,
    timing::{PROMPT_SILENCE, REMOTE_PROMPT_SILENCE},
};
use crate::{config::Pattern, protocol::state::State, screen::ReportedState};

pub fn judge(rules: &mut Rules, seen: &mut Evidence, catalog: &Catalog) -> Finding {
    match rules {
        Rules::Agent(agent) => agent.judge(seen),
        Rules::Repl(profile, line) => heed_report(judge_repl(profile, line, seen), seen),
        Rules::Relay(relayed) => judge_relayed(relayed, seen, catalog),
        Rules::Multiplexer => Finding::new(State::Running, "relays other terminals"),
        Rules::NeverReady => heed_report(asking_or_running(seen), seen),
        Rules::Unknown { line, prompted } => {
            heed_report(judge_unknown(line, prompted, seen, &catalog.settings.cli_prompts), seen)
        }
    }
}

/// What a program reports of itself outranks the looks of its prompt. Behind a relay that does not hold, since nothing
/// there says whether the reporter is still alive.
fn heed_report(finding: Finding, seen: &Evidence) -> Finding {
    match seen.screen.reports().status() {
        Some(ReportedState::Blocked) if finding.state != State::Blocked => {
            Finding::blocked("it reports that it needs an answer", question::whole_screen(seen.screen))
        }
        Some(ReportedState::Working) if finding.state.at_input() => {
            Finding { draft: finding.draft, ..Finding::new(State::Thinking, "it reports that it is working") }
        }
        _ => finding,
    }
}

fn judge_repl(profile: &Profile, line: &mut PromptLine, seen: &mut Evidence) -> Finding {
    if let Some(looks) = looks_by_profile(profile, seen)
        && let Some(finding) = line.recognise(State::Waiting, PROMPT_SILENCE, looks, seen)
    {
        return finding;
    }
    // A REPL that reads, and is not at its own prompt, runs code that asks something.
    let any_prompt = seen.probe.reading.is_some() || !seen.probe.canonical;
    question::find(seen, any_prompt).unwrap_or_else(|| busy(State::Thinking, seen))
}

fn judge_relayed(relayed: &mut Relayed, seen: &mut Evidence, catalog: &Catalog) -> Finding {
    let modes = seen.screen.modes();
    relayed.recognise_agent(seen, catalog);
    if let Some(agent) = &mut relayed.agent {
        let finding = agent.judge(seen);
        // Agents ask for focus reports and bracketed paste, and give both back when they exit.
        // A shell's bare prompt can pass for a box that is only inferred.
        let has_box = finding.input.is_some() && (!agent.profile.infers_box() || question::is_boxed(seen.screen));
        if has_box || finding.input.is_none() && modes.bracketed_paste && modes.focus_reports {
            return finding;
        }
        relayed.forget_agent();
    }
    // With the cursor hidden, what looks like a prompt is the pointer in a dialog of a program that we do not know.
    if !modes.cursor_hidden
        && let Some(looks) = looks_by_profile(&relayed.profile, seen)
        && let Some(finding) = relayed.line.recognise(State::Idle, REMOTE_PROMPT_SILENCE, looks, seen)
    {
        relayed.runs_command = false;
        return finding;
    }
    let mut finding = asking_or_running(seen);
    if relayed.runs_command && finding.question.as_ref().is_some_and(may_be_progress) {
        return busy(State::Running, seen);
    }
    if let Some(question) = &mut finding.question {
        question.is_relayed = true;
    }
    finding
}

/// `Name: ` and `Starting nginx: ` differ only in whether something reads, and a relay always does.
fn may_be_progress(question: &Question) -> bool {
    let is_label = question.text.strip_suffix(':').is_some_and(|words| words.ends_with(char::is_alphanumeric));
    is_label && !question.secret && question.approve.is_none() && !question.text.contains('?')
}

fn judge_unknown(line: &mut PromptLine, prompted: &mut bool, seen: &mut Evidence, cli_prompts: &[Pattern]) -> Finding {
    // Under a flood there is no prompt to look for.
    if !*prompted && !seen.silent(PROMPT_SILENCE) {
        return busy(State::Running, seen);
    }
    let screen = seen.screen;
    let before = screen.before_cursor();
    // Where the system does not say whether it reads, `> ` may as well be the start of a line of output.
    let is_known_to_read = *prompted || seen.probe.reading.is_some();
    let is_prompt = is_known_to_read && question::is_plain_prompt(&before)
        || cli_prompts.iter().any(|pattern| pattern.is_match(&before));
    let is_question = before.trim_end().ends_with('?') || question::is_bare_answer_prompt(screen, &before);
    let looks =
        if is_prompt && !is_question && !question::is_boxed(screen) { Looks::Primary } else { other_looks(&before) };

    if may_show_prompt(seen)
        && let Some(finding) = line.recognise(State::Waiting, PROMPT_SILENCE, looks, seen)
    {
        *prompted = true;
        return finding;
    }
    if (looks != Looks::Primary || seen.hides_typing())
        && let Some(finding) = question::find(seen, false)
    {
        return finding;
    }
    busy(if *prompted { State::Thinking } else { State::Running }, seen)
}

fn may_show_prompt(seen: &Evidence) -> bool {
    !seen.screen.modes().alt_screen && !seen.hides_typing()
}

/// `None` where no one-line prompt can be.
fn looks_by_profile(profile: &Profile, seen: &Evidence) -> Option<Looks> {
    let rule = profile.input.as_ref().filter(|_| may_show_prompt(seen))?;
    let before = seen.screen.before_cursor();
    if rule.prompt.is_match(&before) {
        Some(Looks::Primary)
    } else if matches(&rule.continuation, &before) {
        Some(Looks::Continuation)
    } else {
        Some(other_looks(&before))
    }
}

fn other_looks(before: &str) -> Looks {
    let is_history_search = before.contains("i-search");
    if !is_history_search && question::asks(before) { Looks::Question } else { Looks::Other }
}

fn asking_or_running(seen: &mut Evidence) -> Finding {
    question::find(seen, false).unwrap_or_else(|| busy(State::Running, seen))
}

fn busy(state: State, seen: &Evidence) -> Finding {
    let reason = if seen.screen.modes().alt_screen {
        "a full-screen program"
    } else if state == State::Thinking {
        "not at its prompt"
    } else if seen.probe.reading == Some(true) {
        "reads the terminal, but not at a known prompt"
    } else {
        "running"
    };
    Finding { draft: seen.probe.canonical && seen.typing.has_chars(), ..Finding::new(state, reason) }
}
