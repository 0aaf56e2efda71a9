//! What a program printed that ended as soon as it had started.

use crate::{
    client::{log::LogQuery, machine::Machine},
    protocol::log::{Entry, EntryKind},
};
use std::{fmt, time::Instant};

/// Its terminal has gone, so all that is known of it is in the log.
#[derive(Debug, thiserror::Error)]
pub struct EndedEarly {
    closing: Option<Box<Entry>>,
}

impl EndedEarly {
    /// `terminal` is its id or name, if either is known.
    pub(super) fn look_up(terminal: Option<&str>, began: Instant) -> Self {
        let query = LogQuery {
            targets: terminal.into_iter().map(Into::into).collect(),
            since: Some(began.elapsed()),
            kinds: vec![EntryKind::Close],
            ..LogQuery::default()
        };
        Self { closing: Machine::default().last_entry(query).ok().flatten().map(Box::new) }
    }
}

impl fmt::Display for EndedEarly {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Some(closing) = &self.closing else {
            return write!(
                f,
                "the program ended at once, and the log does not have what it printed; run it by hand to see"
            );
        };
        write!(f, "{}: the program ended at once", closing.name)?;
        if let Some(code) = closing.exit_code {
            write!(f, ", with status {code}")?;
        }
        match closing.output.as_deref().map(str::trim_end).filter(|printed| !printed.is_empty()) {
            Some(printed) => write!(f, ":\n{printed}"),
            None => Ok(()),
        }
    }
}
