//! An agent's whole reply, by the profiles as they are now.

use crate::{client::catalog, conversation, protocol::wire::TurnReport};

pub fn complete(turn: TurnReport) -> TurnReport {
    let rules = turn.source.as_ref().and_then(|source| catalog().by_name(&source.profile)?.reply.file.clone());
    match rules {
        Some(rules) => conversation::complete(turn, &rules, || false),
        None => turn,
    }
}
