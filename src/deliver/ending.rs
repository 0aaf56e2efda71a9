//! Every way in which a send can end: its result for programs, and its reason for people.

use crate::protocol::{
    state::State,
    wire::{Delivery, Reason, Receipt},
};

#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum Ending {
    #[error("taken by {program}")]
    Taken { program: String },
    /// The shell has expanded an abbreviation or a piece of its history, for example.
    #[error("taken by {program}, which changed it to: {ran}")]
    TakenAs { program: String, ran: String },
    #[error("the dialog has closed")]
    DialogClosed,

    #[error("keys sent")]
    KeysSent,
    #[error("typed without Enter")]
    TypedWithoutEnter,
    #[error("forced while {0}")]
    Forced(State),
    #[error("the question took the text without Enter")]
    TakenByQuestion,

    /// The gate's reason.
    #[error("{0}")]
    NotReady(String),
    #[error("other input kept the terminal busy")]
    WaitedTooLong,
    #[error("{program}: its input box is not shown")]
    NoInputBox { program: String },
    #[error("no key is known that stops {program}; stop it there, or give its profile `keys.interrupt`")]
    InterruptKeyUnknown { program: String },
    #[error("no dialog is open ({state})")]
    NoDialog { state: String },
    #[error("the dialog has changed since it was read; look at it again")]
    DialogChanged,
    #[error("no keys are known for this dialog; answer it there, or with nexus-send --keys")]
    DialogKeysUnknown,
    #[error("someone has used this dialog, so Enter could choose something else; answer it there")]
    DialogTouched,
    #[error("this dialog has no choice {0}")]
    NoSuchChoice(usize),
    #[error("the screen does not show which choice is selected; answer it there")]
    HighlightUnknown,

    #[error("too much is waiting for this terminal; see `nexus queue`")]
    QueueFull,
    #[error("cancelled")]
    Withdrawn,
    /// It was held, and the gate then refused it for this reason.
    #[error("dropped: {0}")]
    Dropped(String),
    #[error("the terminal closed")]
    TerminalClosed,
    /// Why this text or these keys cannot be typed.
    #[error("{0}")]
    Untypable(String),
    /// The work was interrupted, and the gate then refused the text for this reason.
    #[error("{0}")]
    RefusedAfterInterrupt(String),
    #[error("it was sent its interrupt key and did not become ready ({state}); the text was not typed")]
    DidNotStop { state: String },
    #[error("{0} before the text was typed")]
    StoppedBeforeText(StopCause),

    #[error("{0}; nothing was chosen")]
    StoppedBeforeChoice(StopCause),

    #[error("{0}; the text was typed, but not Enter")]
    StoppedBeforeEnter(StopCause),
    #[error("{0} before the text was seen to be taken")]
    StoppedAfterEnter(StopCause),
    #[error("{0}; some keys were typed")]
    StoppedAmongKeys(StopCause),
    #[error("the same dialog is still shown")]
    DialogStillShown,
    #[error("the shell is waiting for more: is a quote or bracket left open?")]
    ShellWantsMore,
    #[error("{program} is waiting for more: is the statement complete?")]
    ReplWantsMore { program: String },
    #[error("the text is still in the input")]
    StillInInput,
    #[error("Enter was pressed, and nothing showed that it was taken")]
    NotSeenTaken,
}

/// Why a delivery had to stop half-way.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
pub enum StopCause {
    #[error("someone is typing there")]
    UserIsTyping,
    #[error("Ctrl-C was pressed there")]
    CtrlC,
    #[error("the terminal closed")]
    TerminalClosed,
    #[error("{program} has exited")]
    ProgramExited { program: String },
    #[error("a dialog opened")]
    DialogOpened,
    #[error("the dialog changed")]
    DialogChanged,
    #[error("the selection did not follow the arrow keys")]
    HighlightStuck,
    #[error("something else was drawn with the text")]
    ScreenChanged,
    #[error("the text was not drawn")]
    NotDrawn,
    #[error("time ran out")]
    TimeRanOut,
    #[error("stopped, since it was no longer ready ({state})")]
    NoLongerReady { state: String },
}

impl Ending {
    pub fn result(&self) -> Delivery {
        match self {
            Self::Taken { .. } | Self::TakenAs { .. } | Self::DialogClosed => Delivery::Submitted,

            Self::KeysSent | Self::TypedWithoutEnter | Self::Forced(_) | Self::TakenByQuestion => Delivery::Typed,

            Self::NotReady(_)
            | Self::WaitedTooLong
            | Self::NoInputBox { .. }
            | Self::InterruptKeyUnknown { .. }
            | Self::NoDialog { .. }
            | Self::DialogChanged
            | Self::DialogKeysUnknown
            | Self::DialogTouched
            | Self::NoSuchChoice(_)
            | Self::HighlightUnknown => Delivery::Skipped,

            Self::QueueFull
            | Self::Withdrawn
            | Self::Dropped(_)
            | Self::TerminalClosed
            | Self::Untypable(_)
            | Self::RefusedAfterInterrupt(_)
            | Self::DidNotStop { .. }
            | Self::StoppedBeforeText(_)
            | Self::StoppedBeforeChoice(_) => Delivery::Failed,

            Self::StoppedBeforeEnter(_)
            | Self::StoppedAfterEnter(_)
            | Self::StoppedAmongKeys(_)
            | Self::DialogStillShown
            | Self::ShellWantsMore
            | Self::ReplWantsMore { .. }
            | Self::StillInInput
            | Self::NotSeenTaken => Delivery::Unconfirmed,
        }
    }

    /// `state` is the one that the gate decided on.
    pub fn receipt(&self, state: State) -> Receipt {
        let reason = if *self == Self::Withdrawn { Reason::Cancelled } else { Reason::Words(self.to_string()) };
        Receipt { result: self.result(), state, reason }
    }
}
