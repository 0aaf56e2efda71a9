//! The bytes in a terminal's pipes: frames from `nexus-send`, and plain lines from anything else.

use super::VERSION;
use serde::{Deserialize, Serialize};

/// Starts a frame wherever it stands, so nothing written before it can spoil one.
const FRAME_START: u8 = 0x1e;

/// A longer write can be torn or interleaved with another (`PIPE_BUF`). That is 4096 bytes on Linux and 512 on macOS.
const MAX_LINE: usize = libc::PIPE_BUF;

/// Announces the ticket file that holds a request.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Frame {
    pub version: u32,
    pub send_id: String,
    /// Milliseconds since 1970, after which the request must not be started.
    pub deadline_ms: u64,
}

impl Frame {
    pub fn new(send_id: &str, deadline_ms: u64) -> Self {
        Self { version: VERSION, send_id: send_id.into(), deadline_ms }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut bytes = vec![FRAME_START];
        bytes.extend(serde_json::to_vec(self).unwrap_or_default());
        bytes.push(b'\n');
        bytes
    }

    fn decode(json: &[u8]) -> Option<Self> {
        let frame: Self = serde_json::from_slice(json).ok()?;
        // The id becomes part of a file name.
        let safe = frame.send_id.len() <= 64 && frame.send_id.bytes().all(|b| b.is_ascii_alphanumeric() || b == b'-');
        safe.then_some(frame)
    }
}

#[derive(Debug, Default, PartialEq)]
pub struct Batch {
    pub frames: Vec<Frame>,
    pub lines: Vec<String>,
    /// Something was neither a frame nor a whole line of text. `lines` is then empty, since any could be part of it.
    pub torn: bool,
}

/// Splits everything that one drain of the FIFO gave.
pub fn parse(bytes: &[u8]) -> Batch {
    parse_with_limit(bytes, MAX_LINE)
}

fn parse_with_limit(bytes: &[u8], max_line: usize) -> Batch {
    let mut batch = Batch::default();
    for piece in bytes.split_inclusive(|&b| b == b'\n') {
        if let Some(at) = memchr::memrchr(FRAME_START, piece) {
            let frame = Frame::decode(&piece[at + 1..]);
            batch.torn |= at > 0 || frame.is_none();
            batch.frames.extend(frame);
        } else if let Some(line) = plain_line(piece).filter(|_| piece.len() <= max_line) {
            batch.lines.push(line.into());
        } else {
            batch.torn = true;
        }
    }
    if batch.torn {
        batch.lines.clear();
    }
    batch.lines.retain(|line| !line.trim().is_empty());
    batch
}

fn plain_line(piece: &[u8]) -> Option<&str> {
    let line = str::from_utf8(piece).ok()?.strip_suffix('\n')?;
    let line = line.strip_suffix('\r').unwrap_or(line);
    let has_control = line.contains(|c: char| c.is_control() && c != '\t');
    if has_control { None } else { Some(line) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_whole_line_is_a_send() {
        assert_eq!(parse(b"make test\r\n").lines, ["make test"]);
    }

    #[test]
    fn fragments_and_garbage_give_no_line() {
        for bytes in
            [&b"rm -rf "[..], b"ls\nrm -rf ", b"\xff\xfe\nls\n", b"a\x1b[Ab\n", &[&[b'x'; 5000][..], b"\n"].concat()]
        {
            assert_eq!(parse(bytes), Batch { torn: true, ..Batch::default() });
        }
    }

    /// On macOS a FIFO is a socket whose low-water mark is 512 bytes (xnu's `fifo_open`). So a write is cut only after
    /// that many, and another writer's line that lands in the cut makes one that is too long.
    #[test]
    fn on_macos_a_line_that_may_be_two_writes_is_dropped_and_a_frame_is_never_cut() {
        let line = |length: usize| "x".repeat(length - 1) + "\n";
        assert_eq!(parse_with_limit(line(512).as_bytes(), 512).lines.len(), 1);
        let mixed = "x".repeat(512) + "ls\n" + &line(100);
        assert_eq!(parse_with_limit(mixed.as_bytes(), 512), Batch { torn: true, ..Batch::default() });
        assert!(Frame::new(&"x".repeat(64), u64::MAX).encode().len() <= 512);
    }

    #[test]
    fn a_frame_survives_a_fragment_before_it() {
        let frame = Frame::new("s-1", 5);
        let batch = parse(&[b"\x1e{\"vers", &frame.encode()[..]].concat());
        assert_eq!(batch.frames, [frame]);
    }

    #[test]
    fn an_id_cannot_name_another_file() {
        assert_eq!(parse(&Frame::new("../state.json", 5).encode()).frames, []);
    }
}
