//! The one rule for whether a request may be typed. The proxy applies it; a client uses it only to predict.

use crate::protocol::{
    state::{Kind, State, Status},
    wire::{Chosen, OnBusy, Payload, Request},
};

#[derive(Debug, PartialEq)]
pub enum Decision {
    Type,
    /// Type although the terminal is not ready.
    Force,
    Queue,
    Interrupt,
    Skip(String),
}

/// Whether the program that the text was meant for has the terminal.
enum Addressee {
    Present,
    /// The text is for the shell, and something else has the terminal for now.
    Away,
    /// The text must not be typed, for this reason.
    Wrong(String),
}

pub fn decide(request: &Request, status: &Status) -> Decision {
    if needs_no_gate(request) {
        return Decision::Force;
    }
    let addressee =
        request.chosen.as_ref().map_or(Addressee::Present, |chosen| find_addressee(chosen, request, status));
    let is_ready = match addressee {
        Addressee::Present => status.is_ready(),
        Addressee::Away => false,
        Addressee::Wrong(reason) => return Decision::Skip(reason),
    };
    if status.agent_exited && !request.for_shell {
        return Decision::Skip("its agent has just exited; use the shell, name the terminal or use --shells".into());
    }
    if is_ready {
        return Decision::Type;
    }
    // A person's half-typed text and an open question are worth more than work that can be started again.
    let is_protected = status.state == State::Blocked || status.draft;
    match request.on_busy {
        OnBusy::Queue | OnBusy::AfterSuccess | OnBusy::AfterDenial => Decision::Queue,
        OnBusy::Interrupt if !is_protected => Decision::Interrupt,
        OnBusy::Force if !is_protected || request.alone => Decision::Force,
        OnBusy::Force => Decision::Skip(format!("{}; this is forced only on one terminal, by its name", status.reason)),
        OnBusy::Skip | OnBusy::Interrupt => Decision::Skip(status.reason.clone()),
    }
}

/// Keys for one named terminal are how a busy program is steered. An answer has a guard of its own: the dialog's id.
fn needs_no_gate(request: &Request) -> bool {
    match request.payload {
        Payload::Text { .. } => false,
        Payload::Keys { .. } => request.alone && request.on_busy == OnBusy::Skip,
        Payload::Answer { .. } | Payload::Choose { .. } => true,
    }
}

/// `chosen` is what was in the foreground when the sender chose this terminal.
fn find_addressee(chosen: &Chosen, request: &Request, status: &Status) -> Addressee {
    let name = &chosen.program;
    // A wrapper that has no profile can become the program that it starts.
    let is_same = chosen.pid == status.program_pid && (*name == status.program || chosen.kind == Kind::Program);
    // Text that waits for an ordinary program to end is for the shell behind it.
    let outlasts_it = !is_same || request.on_busy.queues() || request.on_busy == OnBusy::Interrupt;
    match chosen.kind {
        Kind::Agent | Kind::Repl | Kind::Remote if is_same => Addressee::Present,
        Kind::Agent | Kind::Repl | Kind::Remote => Addressee::Wrong(format!("{name} has exited or was suspended")),
        Kind::Shell | Kind::Program if !outlasts_it => Addressee::Present,
        Kind::Program if !request.for_shell => Addressee::Wrong(format!(
            "{name} is running; to send to the shell behind it, name the terminal or use --shells"
        )),
        Kind::Program if is_same && status.kind == Kind::Agent => {
            Addressee::Wrong(format!("{name} turned out to be an agent, and the text was for its shell; send it again"))
        }
        Kind::Shell | Kind::Program if status.kind == Kind::Shell => Addressee::Present,
        Kind::Shell | Kind::Program => {
            let would_take_it = status.is_ready() || !is_same && status.kind != Kind::Program;
            if would_take_it && !request.on_busy.queues() {
                Addressee::Wrong(format!("{} has started meanwhile", status.program))
            } else {
                Addressee::Away
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Decision::*, *};

    fn status(kind: Kind, state: State) -> Status {
        let pid = if kind == Kind::Shell { 1 } else { 2 };
        Status {
            kind,
            state,
            ready: state.at_input(),
            program: kind.name().into(),
            program_pid: pid,
            ..Status::default()
        }
    }

    fn request(on_busy: OnBusy, chosen: &Status) -> Request {
        let payload = Payload::Text { text: "x".into(), enter: true, slash: Default::default() };
        Request { on_busy, chosen: Some(chosen.into()), ..Request::new(payload, String::new()) }
    }

    #[test]
    fn text_for_an_agent_never_reaches_its_shell() {
        let (agent, shell) = (status(Kind::Agent, State::Thinking), status(Kind::Shell, State::Idle));
        for on_busy in [OnBusy::Skip, OnBusy::Queue, OnBusy::Interrupt, OnBusy::Force] {
            let request = Request { alone: true, for_shell: true, ..request(on_busy, &agent) };
            assert!(matches!(decide(&request, &shell), Skip(_)));
        }
    }

    #[test]
    fn text_for_a_shell_never_reaches_an_agent() {
        let (agent, shell) = (status(Kind::Agent, State::Waiting), status(Kind::Shell, State::Idle));
        assert_eq!(decide(&request(OnBusy::Queue, &shell), &agent), Queue);
        for on_busy in [OnBusy::Skip, OnBusy::Interrupt, OnBusy::Force] {
            assert!(matches!(decide(&request(on_busy, &shell), &agent), Skip(_)));
        }
    }

    #[test]
    fn waiting_behind_a_program_needs_the_shell_to_be_meant() {
        let program = status(Kind::Program, State::Running);
        assert!(matches!(decide(&request(OnBusy::Queue, &program), &program), Skip(_)));
        let meant = Request { for_shell: true, ..request(OnBusy::Interrupt, &program) };
        assert_eq!(decide(&meant, &program), Interrupt);
        assert_eq!(decide(&meant, &status(Kind::Shell, State::Idle)), Type);
    }

    #[test]
    fn a_dialog_is_forced_only_on_one_named_terminal() {
        let blocked = status(Kind::Agent, State::Blocked);
        let broadcast = request(OnBusy::Force, &blocked);
        assert!(matches!(decide(&broadcast, &blocked), Skip(_)));
        assert_eq!(decide(&Request { alone: true, ..broadcast }, &blocked), Force);
    }
}
