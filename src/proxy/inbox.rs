//! Takes requests from the FIFO.

use crate::{
    deliver::text::slash_of,
    protocol::{
        VERSION, fifo,
        wire::{Payload, Request},
    },
    registry::{Home, Ticket},
    sys,
};
use std::{io::Read, path::Path};
use uuid::Uuid;

/// The size of a pipe's buffer: one read of this much empties it.
const CAPACITY: u64 = 64 << 10;

/// Each request that was claimed, or why it cannot be typed.
pub fn receive(home: &mut Home) -> Vec<(String, Result<Request, String>)> {
    let mut bytes = Vec::new();
    let writers_gone =
        (&home.input).take(CAPACITY).read_to_end(&mut bytes).is_ok_and(|count| (count as u64) < CAPACITY);
    let mut batch = fifo::parse(&bytes);
    // After a fragment, a line may be the rest of it. None counts until all who were writing have closed the FIFO,
    // which can be seen only without our own writing end.
    if home.keeper.is_none() {
        batch.lines.clear();
        if writers_gone {
            home.keep_input_open();
        }
    } else if batch.torn {
        home.keeper = None;
    }
    let framed = batch.frames.into_iter().filter_map(|frame| {
        let request = match Ticket::new(&home.folder, &frame.send_id).claim()? {
            _ if sys::epoch_ms() > frame.deadline_ms => Err("the request arrived after its deadline".into()),
            Ok(request) if frame.version == VERSION => Ok(request),
            _ => Err("this terminal runs an older nexus, which cannot do that; open a new terminal".into()),
        };
        Some((frame.send_id, request))
    });
    framed.chain(batch.lines.into_iter().map(|line| (Uuid::new_v4().to_string(), Ok(plain(line))))).collect()
}

fn plain(text: String) -> Request {
    let slash = slash_of(&text, |word| Path::new(word).is_dir());
    let payload = Payload::Text { text, enter: true, slash };
    Request { for_shell: true, ..Request::new(payload, "a line in the FIFO".into()) }
}
