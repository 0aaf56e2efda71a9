//! Finding a held text, and editing it.

use super::{
    call::{Answer, Call},
    in_parallel,
    local::send::terminal_of,
    peer::Peer,
    stop::Stop,
};
use crate::{
    deliver::text::normalise,
    protocol::{
        queue::QueueOrder,
        wire::{Cancel, Held, Reply},
    },
};
use anyhow::{Context, Result, bail};
use std::{sync::mpsc, thread};

/// The terminal whose queue lists this send.
pub fn holder(send_id: &str, peers: &[Peer]) -> Result<Peer> {
    // The id of a line that came through the FIFO does not name its terminal.
    let start_of_id = terminal_of(send_id).unwrap_or("");
    let candidates: Vec<_> = peers.iter().filter(|peer| peer.terminal.id.starts_with(start_of_id)).collect();
    let mut problem = None;
    for (peer, listing) in candidates.iter().zip(in_parallel(&candidates, |_, peer| peer.queue(Cancel::Nothing))) {
        match listing {
            Ok(rows) if rows.iter().any(|held| held.send_id == send_id) => return Ok((*peer).clone()),
            Ok(_) => {}
            Err(error) => problem = Some(error),
        }
    }
    Err(problem.unwrap_or_else(|| not_held(send_id)))
}

#[derive(Debug, thiserror::Error)]
#[error("{send_id} is not being held; it may have gone out already (see `nexus queue --all`)")]
pub struct NotHeld {
    send_id: String,
}

pub fn not_held(send_id: &str) -> anyhow::Error {
    NotHeld { send_id: send_id.into() }.into()
}

/// One row's state, for people.
pub fn standing(held: &Held) -> String {
    match (&held.dropped, &held.paused) {
        (Some(cause), _) => cause.clone(),
        (None, Some(cause)) => format!("paused: {cause}"),
        (None, None) if held.after_success => "held, after success".into(),
        (None, None) => "held".into(),
    }
}

/// An edit of a held text. While it lasts, neither that text nor those behind it are sent. If it is dropped unsaved,
/// the text stays as it was, paused.
pub struct HeldEdit {
    peer: Peer,
    send_id: String,
    /// The whole text, as it was when the edit began.
    pub text: String,
    stop: Stop,
}

impl HeldEdit {
    pub fn begin(peer: &Peer, send_id: &str) -> Result<Self> {
        let call = Call::EditHeld { id: peer.terminal.id.clone(), send_id: send_id.into() };
        let machine = peer.machine.clone();
        let stop = Stop::default();
        let end_of_edit = stop.clone();
        let (sender, answers) = mpsc::channel();
        thread::spawn(move || {
            let result = machine.call(call, &end_of_edit, &mut |answer| {
                if let Answer::Reply(Reply::HeldText(text)) = answer {
                    let _ = sender.send(Ok(text));
                }
            });
            if let Err(error) = result {
                let _ = sender.send(Err(error));
            }
        });
        let text = answers.recv().with_context(|| format!("{} did not give the text", peer.label()))??;
        Ok(Self { peer: peer.clone(), send_id: send_id.into(), text, stop })
    }

    /// Puts this text, read like any file that is sent, in the place of the held one. Returns the queue. After an error
    /// the edit goes on.
    pub fn save(&self, bytes: &[u8]) -> Result<Vec<Held>> {
        if String::from_utf8_lossy(bytes).trim_start_matches('\u{feff}').trim().is_empty() {
            bail!("the text is empty; to withdraw it, run `nexus queue --cancel {}`", self.send_id);
        }
        let text = normalise(bytes)?;
        self.peer.manage_queue(QueueOrder::Replace { send_id: self.send_id.clone(), text })
    }
}

impl Drop for HeldEdit {
    fn drop(&mut self) {
        self.stop.stop();
    }
}
