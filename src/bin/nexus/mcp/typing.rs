//! The tools that type into terminals.

use super::{
    access::{Server, find},
    terminals::{Summary, still_screen},
    tool::{MAX_ITEMS, MAX_OUTPUT, Nature, Tool, USUAL_WAIT_MS},
    wording,
};
use crate::{
    client::{
        self,
        fleet::Fleet,
        goal::{Goal, Limit, TurnWait},
        own, payload,
        peer::Peer,
        plan::Plan,
        report::{SendReport, WaitResult},
        select::{Selector, Target},
        stop::Stop,
    },
    protocol::{
        state::{Kind, Terminal},
        text::cut_middle,
        wire::{Delivery, KEY_INTERVAL_MS, OnBusy, Outcome, Payload, Request},
    },
};
use anyhow::{Result, anyhow, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Busy {
    Skip,
    Queue,
    Interrupt,
    Force,
}

impl From<Busy> for OnBusy {
    fn from(busy: Busy) -> Self {
        match busy {
            Busy::Skip => Self::Skip,
            Busy::Queue => Self::Queue,
            Busy::Interrupt => Self::Interrupt,
            Busy::Force => Self::Force,
        }
    }
}

fn text_payload(text: &str, enter: bool) -> Result<Payload> {
    payload::text(text.as_bytes(), enter, false).map_err(wording::of_bad_text)
}

#[derive(Serialize, JsonSchema)]
pub struct SendResult {
    /// submitted (seen to be taken), typed, queued, skipped, failed, or unconfirmed (look before you send again)
    result: &'static str,
    /// Why it has that result
    detail: String,
    /// For task_output, which waits for the rest, and for withdraw_text
    send_id: Option<String>,
    /// After a wait: done, error, interrupted, blocked, closed or timeout
    outcome: Option<&'static str>,
    exit_code: Option<i32>,
    /// The output of the command or the agent's reply, after a wait
    output: Option<String>,
    truncated: bool,
}

impl SendResult {
    fn new(report: SendReport, limit: usize) -> Self {
        let mut sent = Self {
            result: report.receipt.result.name(),
            detail: report.receipt.reason.into(),
            send_id: report.send_id,
            outcome: None,
            exit_code: None,
            output: None,
            truncated: false,
        };
        if let Some(WaitResult { outcome: Some(outcome), mut output, truncated, exit_code }) = report.waited {
            sent.outcome = Some(outcome.name());
            sent.exit_code = exit_code;
            sent.truncated = cut_middle(&mut output, limit) || truncated;
            sent.output = Some(output);
        }
        sent
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Interact {
    /// A name or id from list_terminals or open_terminal
    terminal: String,
    /// A command or a prompt. It is pasted whole, so several lines stay one prompt
    text: Option<String>,
    /// Keys, quoted text and pauses, separated by spaces. With `text`, they follow it
    keys: Option<String>,
    /// The time between keys. Default 50
    interval_ms: Option<u64>,
    /// Whether to press Enter after `text`. Default true, unless `keys` follow
    submit: Option<bool>,
    /// Whether to wait for the command or turn to end. Default true for text that is submitted to a ready terminal. With false, you get only the result and the state
    wait: Option<bool>,
    /// Whether to return the screen. Default true, unless there is finished output or `wait` is false
    screen: Option<bool>,
    /// How long to wait. Default 30000, at most 600000
    timeout_ms: Option<u64>,
    /// What to do if it is not ready. By default it is forced where you may force, except text for an agent and anything on the user's draft; else it is refused
    on_busy: Option<Busy>,
}

#[derive(Serialize, JsonSchema)]
pub struct Interacted {
    #[serde(flatten)]
    sent: SendResult,
    /// The screen, if it was wanted
    screen: Option<String>,
    #[serde(flatten)]
    terminal: Summary,
}

impl Tool for Interact {
    const NAME: &str = "interact_with_terminal";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = r#"Type into one terminal, and get back its new state with the output or the screen.

Use `text` for a shell command or a prompt to an AI CLI: it presses Enter, confirms that it was taken, and waits for that command's own output and exit code, or for the reply.

Use `keys` for everything else. Put the WHOLE sequence of keys and shortcuts, with the pauses between them, in ONE call: nexus times it exactly, and separate calls are too slow for a double press. Keys are enter, esc, tab, space, backspace, up, down, left, right, home, end, pgup, pgdn, delete, f1 to f12 and single characters, with ctrl+, alt+ and shift+. `down*3` repeats, 'quoted text' is typed as it is, and 300ms or 2s is a pause.
- vim, add a line and save: keys = "G o 'a new line' esc 100ms ':wq' enter"
- Claude Code, submit a prompt: text = "explain this project"; or what is in its box: keys = "enter"
- Claude Code, stop its work with Esc: keys = "esc"
- Claude Code, go back with a double Esc: keys = "esc 100ms esc"

In terminals that you opened, anything goes. The user's terminals take text and keys only while they are ready: you cannot interrupt their work, or answer their dialogs and password prompts."#;
    type Output = Interacted;

    fn call(self, server: &Server, stop: &Stop) -> Result<Interacted> {
        let limit = Limit { timeout: Some(server.wait_time(self.timeout_ms, USUAL_WAIT_MS)?) };
        let text = self.text_payload()?;
        let keys = self.keys_payload()?;
        let peer = find(&self.terminal)?.fresh()?;
        let terminal = &peer.terminal;
        let on_busy = self.on_busy.map_or(usual_policy(terminal, text.is_some(), server), Into::into);
        server.check(terminal, on_busy, own::test()(terminal))?;
        if text.is_some() && keys.is_some() && !server.may_force(terminal) {
            bail!(
                "{} is the user's terminal, which takes text or keys but not both; quote the text within keys",
                terminal.name
            );
        }

        let send = |payload, on_busy, wait| {
            let request =
                Request { on_busy, alone: on_busy == OnBusy::Force, ..Request::new(payload, server.sender()) };
            Plan::new(Target::named(peer.clone()), &request).carry_out(wait, stop, &|_| {})
        };
        let send_first = |payload, wait| refuse_if_untyped(send(payload, on_busy, wait), &peer, server);
        let submits = keys.is_none() && matches!(text, Some(Payload::Text { enter: true, .. }));
        let waits = submits && self.wait.unwrap_or(terminal.status.is_ready() || on_busy == OnBusy::Interrupt);
        let report = match (text, keys) {
            (None, None) => bail!("give text or keys; to look without typing, use read_terminal"),
            (Some(text), None) => send_first(text, waits.then_some(TurnWait::up_to_a_dialog(limit)))?,
            (None, Some(keys)) => send_first(keys, None)?,
            (Some(text), Some(keys)) => {
                let policy = self.policy_for_keys_after(&text);
                let first = send_first(text, None)?;
                match first.receipt.result {
                    Delivery::Typed | Delivery::Submitted => match send(keys, policy, None) {
                        second if second.typed_nothing() => without_its_keys(first, second.receipt.reason.as_str()),
                        second => second,
                    },
                    _ => without_its_keys(first, "they follow only text that has gone in"),
                }
            }
        };

        let outcome = report.waited.as_ref().and_then(|waited| waited.outcome);
        let output_is_whole = matches!(outcome, Some(Outcome::Done | Outcome::Error | Outcome::Interrupted));
        let is_in_doubt = report.receipt.result == Delivery::Unconfirmed;
        let wants_screen = self.screen.unwrap_or(!output_is_whole && (self.wait != Some(false) || is_in_doubt));
        let mut sent = SendResult::new(report, MAX_OUTPUT);
        if !submits && self.wait == Some(true) {
            sent.outcome = Some(peer.wait(&Goal::ready(), limit, stop).outcome.name());
        }
        let mut screen = if wants_screen { still_screen(&peer, stop).ok() } else { None };
        if let Some(screen) = &mut screen {
            sent.truncated |= cut_middle(screen, MAX_OUTPUT / 2);
        }
        Ok(Interacted { sent, screen, terminal: Summary::now(&peer, server) })
    }
}

impl Interact {
    fn given_keys(&self) -> Option<&str> {
        self.keys.as_deref().filter(|keys| !keys.is_empty())
    }

    fn text_payload(&self) -> Result<Option<Payload>> {
        let Some(text) = self.text.as_deref().filter(|text| !text.is_empty()) else { return Ok(None) };
        let enter = self.submit.unwrap_or(self.given_keys().is_none());
        text_payload(text, enter).map(Some)
    }

    /// Keys go on with text that is still in the input. Submitted text may raise a question, which a client that has
    /// asked to skip a busy terminal does not mean to answer.
    fn policy_for_keys_after(&self, text: &Payload) -> OnBusy {
        let is_submitted = matches!(text, Payload::Text { enter: true, .. });
        if is_submitted && matches!(self.on_busy, Some(Busy::Skip)) { OnBusy::Skip } else { OnBusy::Force }
    }

    fn keys_payload(&self) -> Result<Option<Payload>> {
        let Some(keys) = self.given_keys() else { return Ok(None) };
        let interval_ms = self.interval_ms.unwrap_or(KEY_INTERVAL_MS);
        payload::keys(keys, interval_ms).map(Some).map_err(|problem| anyhow!("keys: {problem}"))
    }
}

/// Force where the client may. But a prompt that is forced into an agent's dialog approves it, and the user's draft is
/// theirs, so for those it must be asked for.
fn usual_policy(terminal: &Terminal, has_text: bool, server: &Server) -> OnBusy {
    let is_prompt = has_text && terminal.status.kind == Kind::Agent;
    let is_users_draft = terminal.status.draft && !server.owns(terminal);
    if server.may_force(terminal) && !is_prompt && !is_users_draft { OnBusy::Force } else { OnBusy::Skip }
}

fn without_its_keys(mut report: SendReport, cause: &str) -> SendReport {
    report.receipt.reason = format!("{}; the keys were not typed: {cause}", report.receipt.reason).into();
    report
}

fn refuse_if_untyped(report: SendReport, peer: &Peer, server: &Server) -> Result<SendReport> {
    if report.typed_nothing() {
        let now = peer.fresh().map_or(peer.terminal.clone(), |peer| peer.terminal);
        bail!(
            "Nothing was typed: {} is {} ({}). {}.",
            now.name,
            now.status.word(),
            report.receipt.reason,
            server.advice(&now)
        );
    }
    Ok(report)
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Group {
    All,
    Agents,
    Shells,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Broadcast {
    text: String,
    /// Default "all", unless `to` is given. Choose "agents" for a prompt: shells would run it as a command
    group: Option<Group>,
    /// Names, globs or @tags
    to: Option<Vec<String>>,
    /// What to do about a terminal that is not ready. Default "skip"
    on_busy: Option<Busy>,
    /// Whether to wait for each output or reply. Default false
    wait: Option<bool>,
    /// How long to wait. Default 30000, at most 600000
    timeout_ms: Option<u64>,
}

#[derive(Serialize, JsonSchema)]
pub struct BroadcastRow {
    name: String,
    /// Its state when the text came
    state: &'static str,
    #[serde(flatten)]
    sent: SendResult,
}

#[derive(Serialize, JsonSchema)]
pub struct Broadcasted {
    results: Vec<BroadcastRow>,
    /// Whether there were more terminals than are listed
    truncated: bool,
}

impl Tool for Broadcast {
    const NAME: &str = "broadcast";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Submit the same text in several terminals at once, such as one prompt to every AI CLI or one \
        command in every shell. Only those that are ready get it; each has its own result, with the reason for a skip. Your \
        own terminal, muted ones and tasks are left out.";
    type Output = Broadcasted;

    fn call(self, server: &Server, stop: &Stop) -> Result<Broadcasted> {
        let limit = Limit { timeout: Some(server.wait_time(self.timeout_ms, USUAL_WAIT_MS)?) };
        let to = self.to.unwrap_or_default();
        let on_busy = self.on_busy.map_or(OnBusy::Skip, Into::into);
        let selector = Selector {
            all: self.group.map_or(to.is_empty(), |group| group == Group::All),
            agents: self.group == Some(Group::Agents),
            shells: self.group == Some(Group::Shells),
            to,
            owner: Some(server.id.clone()),
            ..Selector::default()
        };
        let request = Request { on_busy, ..Request::new(text_payload(&self.text, true)?, server.sender()) };
        let is_own = own::test();
        let plan = |target: Target| {
            let objection = server.check(&target.peer.terminal, on_busy, is_own(&target.peer.terminal)).err();
            Plan { left_out: objection.map(|objection| objection.to_string()), ..Plan::new(target, &request) }
        };
        let plans: Vec<_> = selector.select(&Fleet::here()?)?.into_iter().map(plan).collect();
        let wait = (self.wait == Some(true)).then_some(TurnWait::up_to_a_dialog(limit));
        let mut reports = client::in_parallel(&plans, |_, plan| plan.carry_out(wait, stop, &|_| {}));
        reports.truncate(MAX_ITEMS);
        if plans.len() == reports.len() && reports.iter().all(SendReport::typed_nothing) {
            let causes: Vec<_> = reports
                .iter()
                .map(|it| format!("{} is {} ({})", it.name, it.receipt.state, it.receipt.reason))
                .collect();
            bail!("Nothing was typed: {}. Use wait_for, or on_busy \"queue\".", causes.join("; "));
        }
        let share = MAX_OUTPUT / reports.len().max(1);
        let row = |report: SendReport| BroadcastRow {
            name: report.name.clone(),
            state: report.receipt.state.name(),
            sent: SendResult::new(report, share),
        };
        Ok(Broadcasted { results: reports.into_iter().map(row).collect(), truncated: plans.len() > MAX_ITEMS })
    }
}
