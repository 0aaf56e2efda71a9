//! Takes requests from the FIFO.

use crate::{
    deliver::text::slash_of,
    protocol::{
        VERSION,
        fifo::{self, Batch, Frame},
        wire::{Payload, Request},
    },
    proxy::control::TOO_OLD,
    registry::{TerminalFiles, Ticket},
    sys,
};
use std::{io::Read, path::Path};
use uuid::Uuid;

/// The size of a pipe's buffer: one read of this much empties it.
const CAPACITY: u64 = 64 << 10;

/// A request that its sender can no longer withdraw.
pub struct ClaimedRequest {
    pub send_id: String,
    pub request: Result<Request, UnusableRequest>,
}

#[derive(Debug, thiserror::Error)]
pub enum UnusableRequest {
    #[error("the request arrived after its deadline")]
    Late,
    #[error("{TOO_OLD}")]
    NotUnderstood,
}

pub fn receive(files: &mut TerminalFiles) -> Vec<ClaimedRequest> {
    let batch = read_batch(files);
    let framed = batch.frames.into_iter().filter_map(|frame| claim(&files.folder, frame));
    framed.chain(batch.lines.into_iter().map(from_plain_line)).collect()
}

/// After a fragment, any line may be the rest of it. So no line counts until all who were writing have closed the
/// FIFO. That shows as its end of file, which comes only while our own writing end is closed too.
fn read_batch(files: &mut TerminalFiles) -> Batch {
    let mut bytes = Vec::new();
    let read = (&files.input).take(CAPACITY).read_to_end(&mut bytes);
    let writers_gone = read.is_ok_and(|count| (count as u64) < CAPACITY);
    let mut batch = fifo::parse(&bytes);
    if !files.holds_input_open() {
        batch.lines.clear();
        if writers_gone {
            files.hold_input_open();
        }
    } else if batch.torn {
        files.let_input_close();
    }
    batch
}

/// `None` if the sender has withdrawn it.
fn claim(folder: &Path, frame: Frame) -> Option<ClaimedRequest> {
    let request = match Ticket::new(folder, &frame.send_id).claim()? {
        _ if sys::epoch_ms() > frame.deadline_ms => Err(UnusableRequest::Late),
        Ok(request) if frame.version == VERSION => Ok(request),
        _ => Err(UnusableRequest::NotUnderstood),
    };
    Some(ClaimedRequest { send_id: frame.send_id, request })
}

fn from_plain_line(text: String) -> ClaimedRequest {
    let slash = slash_of(&text, |word| Path::new(word).is_dir());
    let payload = Payload::Text { text, enter: true, slash };
    let request = Request { for_shell: true, ..Request::new(payload, "a line in the FIFO".into()) };
    ClaimedRequest { send_id: Uuid::new_v4().to_string(), request: Ok(request) }
}
