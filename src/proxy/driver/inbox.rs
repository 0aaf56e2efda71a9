//! Takes requests from the terminal's two pipes.

use crate::{
    deliver::text::slash_of,
    protocol::{
        VERSION,
        fifo::{self, Batch, Frame},
        wire::{Author, FrontEnd, Payload, Request},
    },
    proxy::{control::TOO_OLD, lookout::LookId},
    registry::{Inlet, TerminalFiles, Ticket},
    sys,
};
use std::{io::Read, path::Path};
use uuid::Uuid;

/// The size of a pipe's buffer: one read of this much empties it.
const CAPACITY: u64 = 64 << 10;

/// What one look at the pipes has found.
#[derive(Default)]
pub struct Arrivals {
    pub requests: Vec<ClaimedRequest>,
    pub dropped: Vec<DroppedLines>,
}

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

/// Why plain lines were not typed. Their writers get no answer, so this goes to the diagnostic log.
#[derive(Debug, thiserror::Error)]
pub enum DroppedLines {
    #[error("send.plain_lines is off")]
    TurnedOff,
    #[error("it came through a FIFO that a sandboxed command can write to")]
    Unvouched,
    #[error("it was, or came beside, a fragment or something that is not text")]
    Torn,
}

/// What was read from the pipes. A sender can still withdraw its request.
pub struct Unclaimed {
    from_frames: Batch,
    from_input: Batch,
    /// The look at the settings that it waits for.
    pub look: LookId,
}

impl Unclaimed {
    /// `start_look` is called after the reading, so that its look sees all that the senders did before they wrote.
    pub fn read(files: &mut TerminalFiles, start_look: impl FnOnce() -> LookId) -> Self {
        // The later pipe is read first. So a line that was written before a send is never taken after it.
        let from_frames = read_batch(&mut files.frames);
        let from_input = read_batch(&mut files.input);
        Self { from_frames, from_input, look: start_look() }
    }

    pub fn claim(self, files: &TerminalFiles) -> Arrivals {
        let mut arrivals = Arrivals::default();
        arrivals.add(self.from_input, &files.folder, objection_to_lines(files));
        arrivals.add(self.from_frames, &files.folder, Some(DroppedLines::Unvouched));
        arrivals
    }
}

fn objection_to_lines(files: &TerminalFiles) -> Option<DroppedLines> {
    if !files.takes_plain_lines {
        Some(DroppedLines::TurnedOff)
    } else if !files.input.keeps_sandboxes_out() {
        Some(DroppedLines::Unvouched)
    } else {
        None
    }
}

impl Arrivals {
    fn add(&mut self, batch: Batch, folder: &Path, objection_to_lines: Option<DroppedLines>) {
        self.requests.extend(batch.frames.into_iter().filter_map(|frame| claim(folder, frame)));
        if batch.torn {
            self.dropped.push(DroppedLines::Torn);
        }
        match objection_to_lines {
            None => self.requests.extend(batch.lines.into_iter().map(from_plain_line)),
            Some(objection) if !batch.lines.is_empty() => self.dropped.push(objection),
            Some(_) => {}
        }
    }
}

/// After a fragment, any line may be the rest of it. So no line counts until all who were writing have closed the
/// pipe. That shows as its end of file, which comes only while our own writing end is closed too.
fn read_batch(inlet: &mut Inlet) -> Batch {
    let mut bytes = Vec::new();
    let read = (&inlet.reader).take(CAPACITY).read_to_end(&mut bytes);
    let writers_gone = read.is_ok_and(|count| (count as u64) < CAPACITY);
    let mut batch = fifo::parse(&bytes);
    if !inlet.is_held_open() {
        batch.torn |= !batch.lines.is_empty();
        batch.lines.clear();
        if writers_gone {
            inlet.hold_open();
        }
    } else if batch.torn {
        inlet.let_close();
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
    let author = Author { description: "a line in the FIFO".into(), by: Some(FrontEnd::Fifo.to_string()) };
    let request = Request { for_shell: true, ..Request::new(payload, author) };
    ClaimedRequest { send_id: Uuid::new_v4().to_string(), request: Ok(request) }
}
