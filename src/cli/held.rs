//! Telling someone who waits what is holding their text up, and what they can do about it.

use crate::{
    client::{peer::Peer, report::WaitNotice},
    protocol::{
        text::{printable, shell_quote, shorten},
        wire::Held,
    },
};

/// How many columns of a dialog's text name it.
const DIALOG_COLUMNS: usize = 400;

/// A command for the user to run on the terminal's machine.
fn command(peer: &Peer, arguments: &str) -> String {
    let there = peer.machine.host().map_or(String::new(), |host| format!(" on {host}"));
    format!("`nexus {arguments}`{there}")
}

pub fn how_to_resume(peer: &Peer) -> String {
    command(peer, &format!("queue --to {} --resume", shell_quote(&peer.terminal.name)))
}

/// For a wait that has ended before its text went out.
pub fn still_held(peer: &Peer, held: &Held) -> String {
    let withdraw = command(peer, &format!("queue --cancel {}", held.send_id));
    match &held.paused {
        Some(cause) => format!(
            "the text is still held, and paused ({cause}); {} lets it go on, and {withdraw} withdraws it",
            how_to_resume(peer)
        ),
        None => format!("the text is still held, and will be typed when its turn comes; {withdraw} withdraws it"),
    }
}

/// For a wait that has ended while the command or turn is under way.
pub fn goes_on(peer: &Peer, send_id: &str) -> String {
    format!("it goes on; {} has the rest", command(peer, &format!("output {send_id}")))
}

/// A line for standard error.
pub fn notice(peer: &Peer, notice: &WaitNotice) -> String {
    let words = match notice {
        WaitNotice::Paused { send_id, cause } => {
            format!("{send_id} is paused ({cause}); still waiting, and {} lets it go on", how_to_resume(peer))
        }
        WaitNotice::Resumed { send_id } => format!("{send_id} goes on"),
        WaitNotice::Dialog(dialog) => {
            let question = dialog.text.split_whitespace().collect::<Vec<_>>().join(" ");
            format!("waiting for a person to answer dialog {}: {}", dialog.id, shorten(&question, DIALOG_COLUMNS))
        }
    };
    printable(&format!("{}: {words}", peer.label()))
}
