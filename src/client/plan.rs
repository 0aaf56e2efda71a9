//! A send to several terminals before it goes out: what the gate is likely to say, and what to ask a person first.

use super::{
    goal::TurnWait,
    in_parallel,
    peer::Peer,
    report::{SendReport, SendUpdate, WaitResult},
    select::Target,
    stop::Stop,
};
use crate::{
    deliver::gate::{Decision, decide},
    protocol::{
        state::{Kind, State, Terminal},
        text::{file_name, fill, shell_quote},
        wire::{Author, Delivery, OnBusy, Payload, Request},
    },
};

const NO_AFTER_SUCCESS: &str =
    "this terminal runs an older nexus, which has no --after-success; use --queue, or open a new terminal";

/// One terminal and what it is to get.
#[derive(Clone)]
pub struct Plan {
    pub peer: Peer,
    pub request: Request,
    /// Why it is not to be asked at all.
    pub left_out: Option<String>,
    /// The sender has said what to do if it is busy, so even keys for this one terminal must pass the gate.
    pub gates_keys: bool,
}

impl Plan {
    /// Ties the request to the program that the target has in the foreground.
    pub fn new(Target { peer, for_shell, .. }: Target, common: &Request) -> Self {
        let request = Request { for_shell, chosen: Some((&peer.terminal.status).into()), ..common.clone() };
        Self { peer, request, left_out: None, gates_keys: false }
    }

    /// Approves or denies the dialog that has this id, and no other.
    pub fn answer(peer: Peer, dialog: String, approve: bool, author: Author) -> Self {
        let request = Request { alone: true, ..Request::new(Payload::Answer { approve, dialog }, author) };
        Self { peer, request, left_out: None, gates_keys: false }
    }

    pub fn terminal(&self) -> &Terminal {
        &self.peer.terminal
    }

    pub fn fill_template(&mut self, index: usize) {
        let terminal = &self.peer.terminal;
        if let Payload::Text { text, .. } = &mut self.request.payload {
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
    }

    /// The request as the proxy gets it. Its gate lets keys pass that are for one terminal `alone`, with `Skip`.
    fn outgoing(&self) -> Request {
        let is_keys = matches!(self.request.payload, Payload::Keys { .. });
        let must_be_gated = self.gates_keys && is_keys && self.request.on_busy == OnBusy::Skip;
        Request { alone: self.request.alone && !must_be_gated, ..self.request.clone() }
    }

    /// Whether its proxy is too old to read the request.
    fn is_unsupported(&self) -> bool {
        self.request.on_busy == OnBusy::AfterSuccess && !self.terminal().can_pause_queue()
    }

    /// What the gate would say to the published state.
    fn forecast(&self) -> Decision {
        match &self.left_out {
            Some(reason) => Decision::Skip(reason.clone()),
            None => decide(&self.outgoing(), &self.terminal().status),
        }
    }

    fn will_be_skipped(&self) -> bool {
        matches!(self.forecast(), Decision::Skip(_))
    }

    /// Asks its proxy afresh why it would not take the request as one of several, without waiting or forcing.
    fn objection(&self) -> Option<String> {
        if self.is_unsupported() {
            return Some(NO_AFTER_SUCCESS.into());
        }
        let peer = match self.peer.fresh() {
            Ok(peer) => peer,
            Err(error) => return Some(error.to_string()),
        };
        let strict = Request { on_busy: OnBusy::Skip, alone: false, ..self.request.clone() };
        match decide(&strict, &peer.terminal.status) {
            Decision::Skip(reason) => Some(reason),
            _ => None,
        }
    }

    fn goes_now(&self) -> bool {
        matches!(self.forecast(), Decision::Type | Decision::Force)
    }

    /// Whether it is held up only by not being ready.
    pub fn is_busy(&self) -> bool {
        !self.goes_now() && !self.terminal().status.is_ready()
    }

    pub fn dry_run(&self) -> SendReport {
        if self.is_unsupported() {
            return SendReport::new(self.terminal(), Delivery::Failed, NO_AFTER_SUCCESS);
        }
        let reason = &self.terminal().status.reason;
        let (result, reason) = match self.forecast() {
            Decision::Type => (Delivery::WouldSend, reason.clone()),
            Decision::Force => (Delivery::WouldSend, format!("ready or not ({reason})")),
            Decision::Interrupt => (Delivery::WouldSend, format!("after interrupting ({reason})")),
            Decision::Queue => (Delivery::WouldQueue, reason.clone()),
            Decision::Skip(reason) => (Delivery::Skipped, reason),
        };
        SendReport::new(self.terminal(), result, reason)
    }

    /// Sends it, with no wait for what it starts.
    pub fn send(&self) -> SendReport {
        self.carry_out(None, &Stop::default(), &|_| {})
    }

    pub fn carry_out(&self, wait: Option<TurnWait>, stop: &Stop, progress: &dyn Fn(SendUpdate)) -> SendReport {
        if self.left_out.is_some() || self.is_unsupported() {
            return SendReport { waited: wait.map(|_| WaitResult::default()), ..self.dry_run() };
        }
        self.peer.send(&self.outgoing(), wait, stop, progress)
    }
}

/// Applies a person's answer. It is about the terminals as they were shown: one that has become busy since is skipped,
/// and one that was to be skipped stays so, even if it is ready by now.
///
/// A proxy that is too old for `AfterSuccess` gets a plain queue. The result is then what to tell that person.
#[must_use]
pub fn settle(plans: &mut [Plan], on_busy: Option<OnBusy>) -> Option<String> {
    let mut plainly_queued = Vec::new();
    for plan in plans {
        if let Some(on_busy) = on_busy
            && !plan.goes_now()
        {
            plan.request.on_busy = on_busy;
            if plan.is_unsupported() {
                plan.request.on_busy = OnBusy::Queue;
                plainly_queued.push(plan.peer.label());
            }
        }
        if let Decision::Skip(reason) = plan.forecast() {
            plan.left_out = Some(reason);
        }
    }
    if plainly_queued.is_empty() {
        return None;
    }
    Some(format!("A plain queue, which goes on after a failure (older nexus): {}", plainly_queued.join(", ")))
}

/// Asks every proxy afresh, and leaves all out unless all are ready. `absent` is a machine that is down.
pub fn require_all(plans: &mut [Plan], absent: Option<&str>) {
    let objections = in_parallel(plans, |_, plan| plan.objection());
    let first = objections.iter().position(Option::is_some).map(|first| plans[first].peer.label());
    let Some(first) = first.as_deref().or(absent) else { return };
    for (plan, objection) in plans.iter_mut().zip(objections) {
        plan.left_out = objection.or(Some(format!("--require-all, and {first} is not ready")));
    }
}

fn is_bound_for_shell(terminal: &Terminal) -> bool {
    let status = &terminal.status;
    matches!(status.kind, Kind::Shell | Kind::Program)
        || (status.kind == Kind::Remote && !matches!(status.state, State::Waiting | State::Thinking))
}

/// Causes to ask before sending. With `about_busy`, busy terminals count as ones that may get the text.
pub fn warnings(plans: &[Plan], about_busy: bool, risky_words: &[String]) -> Vec<String> {
    let may_get = |plan: &&Plan| (about_busy && plan.is_busy()) || !plan.will_be_skipped();
    let plans: Vec<_> = plans.iter().filter(may_get).collect();
    let Some(Payload::Text { text, .. }) = plans.first().map(|plan| &plan.request.payload) else { return Vec::new() };
    let names = |test: &dyn Fn(&Plan) -> bool| {
        plans.iter().filter(|plan| test(plan)).map(|plan| plan.peer.label()).collect::<Vec<_>>().join(", ")
    };
    let shells = names(&|plan| is_bound_for_shell(plan.terminal()));
    let ready_shells = names(&|plan| is_bound_for_shell(plan.terminal()) && !plan.will_be_skipped());
    let agents = names(&|plan| plan.terminal().status.kind == Kind::Agent && !plan.will_be_skipped());

    let mut warnings = Vec::new();
    if !ready_shells.is_empty() && !agents.is_empty() {
        warnings.push(format!("This goes to shells ({ready_shells}), which will run it, and to agents ({agents})."));
    }
    if !shells.is_empty()
        && let Some(word) = risky_words.iter().find(|word| has_word(text, word))
    {
        warnings.push(format!("The text has `{word}`, and shells would run it ({shells})."));
    }
    warnings
}

/// `risky` may be several words. A path before a word, or `.ext4` after it, does not hide it.
fn has_word(text: &str, risky: &str) -> bool {
    let words: Vec<_> =
        text.split(|c: char| c.is_whitespace() || ";&|()`'\"\\".contains(c)).filter(|word| !word.is_empty()).collect();
    let wanted: Vec<_> = risky.split_whitespace().collect();
    let same = |(word, wanted): (&&str, &&str)| word == wanted || file_name(word).split('.').next() == Some(wanted);
    !wanted.is_empty() && words.windows(wanted.len()).any(|window| window.iter().zip(&wanted).all(same))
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
