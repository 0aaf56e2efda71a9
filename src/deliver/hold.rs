//! A send in the queue, and what may keep it there although its terminal is ready.

use crate::protocol::{
    state::{Kind, Status},
    wire::{OnBusy, Request},
};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum PauseCause {
    #[error("the work before it was interrupted")]
    Interrupted,
    #[error("a dialog was denied")]
    Denied,
    #[error("the work before it failed")]
    Failed,
    #[error("someone asked for that")]
    Requested,
    #[error("it is being edited")]
    Editing,
    #[error("its edit was not finished")]
    EditAbandoned,
    #[error("{program} is suspended")]
    Suspended { program: String },
    #[error("its terminal was restored")]
    Restored,
    #[error("it is for {program}, which must be started here first")]
    Awaits { program: String },
}

pub struct Hold {
    pub request: Request,
    /// This lasts until a person resumes the queue.
    pub pause: Option<PauseCause>,
    /// A client has it open in an editor.
    pub editing: bool,
    /// The program that it is for is alive, and not in the foreground.
    pub program_away: bool,
}

impl Hold {
    pub fn new(request: Request) -> Self {
        let pause = request.restored.then_some(PauseCause::Restored);
        Self { request, pause, editing: false, program_away: false }
    }

    /// Restored text has lost its process. It is given to the one that the person sees there now, if that is its program.
    pub fn resume(&mut self, status: &Status) {
        self.pause = None;
        if !self.request.restored {
            return;
        }
        match &mut self.request.chosen {
            Some(chosen) if matches!(chosen.kind, Kind::Shell | Kind::Program) => chosen.kind = Kind::Shell,
            Some(chosen) if chosen.kind == status.kind && chosen.program == status.program => {
                chosen.pid = status.program_pid;
            }
            Some(chosen) => {
                self.pause = Some(PauseCause::Awaits { program: chosen.program.clone() });
                return;
            }
            None => {}
        }
        self.request.restored = false;
    }

    pub fn needs_success(&self) -> bool {
        self.request.on_busy == OnBusy::AfterSuccess
    }

    /// Why it may not go out, if that is so.
    pub fn cause(&self) -> Option<PauseCause> {
        if self.editing {
            Some(PauseCause::Editing)
        } else if self.pause.is_none() && self.program_away {
            let program = self.request.chosen.as_ref().map(|chosen| chosen.program.clone());
            Some(PauseCause::Suspended { program: program.unwrap_or_default() })
        } else {
            self.pause.clone()
        }
    }
}
