//! The one rule for whether a request may be typed. The proxy applies it; a client uses it only to predict.

use crate::protocol::{
    state::{Kind, State, Status},
    wire::{OnBusy, Payload, Request},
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

pub fn decide(request: &Request, status: &Status) -> Decision {
    let ungated = matches!(request.payload, Payload::Keys { .. }) && request.alone && request.on_busy == OnBusy::Skip;
    if ungated || matches!(request.payload, Payload::Answer { .. }) {
        return Decision::Force;
    }
    let skip = |reason: &str| Decision::Skip(reason.into());
    let waits = matches!(request.on_busy, OnBusy::Queue | OnBusy::Interrupt);
    let mut ready = status.is_ready();
    if let Some(chosen) = &request.chosen {
        let same =
            chosen.pid == status.program_pid && (chosen.program == status.program || chosen.kind == Kind::Program);
        let name = &chosen.program;
        match chosen.kind {
            Kind::Agent | Kind::Repl | Kind::Remote if !same => {
                return skip(&format!("{name} has exited or was suspended"));
            }
            Kind::Program if (waits || !same) && !request.for_shell => {
                return skip(&format!(
                    "{name} is running; to send to the shell behind it, name the terminal or use --shells"
                ));
            }
            Kind::Program if same && waits && status.kind == Kind::Agent => {
                return skip(&format!(
                    "{name} turned out to be an agent, and the text was for its shell; send it again"
                ));
            }
            // The text is for the shell, and something else has the terminal now.
            Kind::Shell | Kind::Program if status.kind != Kind::Shell && (waits || !same) => {
                if request.on_busy != OnBusy::Queue && (ready || !same && status.kind != Kind::Program) {
                    return skip(&format!("{} has started meanwhile", status.program));
                }
                ready = false;
            }
            _ => {}
        }
    }
    if status.agent_exited && !request.for_shell {
        return skip("its agent has just exited; use the shell, name the terminal or use --shells");
    }
    let protected = status.state == State::Blocked || status.draft;
    match request.on_busy {
        _ if ready => Decision::Type,
        OnBusy::Queue => Decision::Queue,
        OnBusy::Interrupt if !protected => Decision::Interrupt,
        OnBusy::Force if !protected || request.alone => Decision::Force,
        OnBusy::Force => skip(&format!("{}; this is forced only on one terminal, by its name", status.reason)),
        OnBusy::Skip | OnBusy::Interrupt => skip(&status.reason),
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
        Request { payload, on_busy, alone: false, for_shell: false, chosen: Some(chosen.into()), sender: String::new() }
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
