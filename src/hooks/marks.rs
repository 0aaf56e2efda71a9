//! Finds our own OSC 133 marks in the shell's output and takes them out of it.
//!
//! A mark is `ESC ] 133 ; LETTER ; nexus=NONCE ; PID ; FIELDS BEL`. Any other OSC 133 is the user's and passes.

use memchr::memmem::Finder;
use serde::{Deserialize, Serialize};

const START: &[u8] = b"\x1b]133;";
/// The most that is kept of a command line or directory.
const MAX_BODY: usize = 16 << 10;
/// Makes a terminal drop the sequence that it is in.
const CANCEL: &[u8] = b"\x18";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mark {
    /// The shell that sent it.
    pub pid: i32,
    pub step: Step,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Step {
    /// B: the shell reads input.
    Prompt(Prompt),
    /// C: a command starts. bash cannot tell which without starting a process.
    Command(Option<String>),
    /// D: the command, if there was one, is over.
    Done { status: i32, cwd: String },
    /// Q: something about the prompt that follows.
    Quirk(Quirk),
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Quirk {
    /// No C mark will come when a command starts.
    NoStartMark,
    /// The user's set-up may rewrite a paste. One that follows [`Quirk::PLAIN_PASTE_KEY`] is left as it is.
    RewritesPastes,
    /// After a paste of several lines, Enter adds a line and Ctrl-J runs them.
    LineFeedRunsLines,
}

impl Quirk {
    /// No keyboard has this key. `zsh.sh` binds it.
    pub const PLAIN_PASTE_KEY: &[u8] = b"\x1b[200;9~";
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, strum::EnumString)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum Prompt {
    /// The primary prompt ends here.
    Primary,
    /// The primary prompt is about to be drawn.
    Coming,
    /// The primary prompt, with text already on the line.
    Filled,
    /// A continuation prompt.
    More,
    /// The line editor, used for something other than a command.
    Read,
}

#[derive(Debug, PartialEq)]
pub enum Piece<'a> {
    Output(&'a [u8]),
    Mark(Mark),
}

pub struct MarkFilter {
    finder: Finder<'static>,
    /// All that comes before a mark's body, with `?` for the letter.
    head: Vec<u8>,
    /// As much of a head as has matched, then the body.
    held: Vec<u8>,
    /// How much of `held` went out already because the rest was slow to come.
    released: usize,
}

impl MarkFilter {
    pub fn new(nonce: &str) -> Self {
        let head = [START, b"?;nexus=", nonce.as_bytes(), b";"].concat();
        Self { finder: Finder::new(START), head, held: Vec::new(), released: 0 }
    }

    /// Whether output is being held back because it may be the start of a mark.
    pub fn is_holding(&self) -> bool {
        self.released < self.held.len() && self.held.len() < self.head.len()
    }

    /// Stops holding output back. If a mark does follow, it is still recognised.
    pub fn release(&mut self, mut emit: impl FnMut(Piece)) {
        if self.is_holding() {
            emit(Piece::Output(&self.held[self.released..]));
            self.released = self.held.len();
        }
    }

    pub fn feed(&mut self, mut bytes: &[u8], mut emit: impl FnMut(Piece)) {
        while !bytes.is_empty() {
            if self.held.is_empty() {
                let (output, rest) = bytes.split_at(self.possible_start(bytes));
                if !output.is_empty() {
                    emit(Piece::Output(output));
                }
                bytes = rest;
            }
            let used = if self.held.len() < self.head.len() {
                self.take_head(bytes, &mut emit)
            } else {
                self.take_body(bytes, &mut emit)
            };
            bytes = &bytes[used..];
        }
    }

    /// Where a mark may begin: at a whole `START`, or at a part of one that the bytes end with.
    fn possible_start(&self, bytes: &[u8]) -> usize {
        let cut_short = || (1..START.len()).find(|&n| bytes.ends_with(&START[..n])).map(|n| bytes.len() - n);
        self.finder.find(bytes).or_else(cut_short).unwrap_or(bytes.len())
    }

    /// Returns how many bytes it has used, as `take_body` does.
    fn take_head(&mut self, bytes: &[u8], emit: &mut impl FnMut(Piece)) -> usize {
        let wanted = &self.head[self.held.len()..];
        let fits = |&(got, want): &(&u8, &u8)| if *want == b'?' { got.is_ascii_uppercase() } else { got == want };
        let used = bytes.iter().zip(wanted).take_while(fits).count();
        self.held.extend(&bytes[..used]);
        if used == wanted.len() && self.released > 0 {
            emit(Piece::Output(CANCEL));
        } else if used < wanted.len().min(bytes.len()) {
            self.release(emit);
            self.reset();
        }
        used
    }

    fn take_body(&mut self, bytes: &[u8], emit: &mut impl FnMut(Piece)) -> usize {
        let end = memchr::memchr3(0x07, 0x1b, b'\n', bytes);
        let body = &bytes[..end.unwrap_or(bytes.len())];
        self.held.extend(body.iter().take(MAX_BODY.saturating_sub(self.held.len())));
        let Some(end) = end else { return bytes.len() };
        // A body holds no escape or line break: if one comes, Ctrl-C cut the mark short and this is output again.
        let whole = bytes[end] == 0x07;
        if whole && let Some(mark) = parse(self.held[START.len()], &self.held[self.head.len()..]) {
            emit(Piece::Mark(mark));
        }
        self.reset();
        end + usize::from(whole)
    }

    fn reset(&mut self) {
        self.held.clear();
        self.released = 0;
    }
}

fn parse(letter: u8, body: &[u8]) -> Option<Mark> {
    let body = String::from_utf8_lossy(&percent_decode(body)).into_owned();
    let (pid, fields) = body.split_once(';')?;
    let step = match letter {
        b'B' => Step::Prompt(fields.parse().unwrap_or(Prompt::Read)),
        b'C' if fields.is_empty() => Step::Command(None),
        b'C' => Step::Command(Some(fields.into())),
        b'Q' => Step::Quirk(fields.parse().ok()?),
        b'D' => {
            let (status, cwd) = fields.split_once(';')?;
            Step::Done { status: status.parse().ok()?, cwd: cwd.into() }
        }
        _ => return None,
    };
    Some(Mark { pid: pid.parse().ok()?, step })
}

fn percent_decode(bytes: &[u8]) -> Vec<u8> {
    let mut pieces = bytes.split(|&byte| byte == b'%');
    let mut out = pieces.next().unwrap_or_default().to_vec();
    for piece in pieces {
        match piece.get(..2).and_then(|hex| u8::from_str_radix(str::from_utf8(hex).ok()?, 16).ok()) {
            Some(byte) => {
                out.push(byte);
                out.extend(&piece[2..]);
            }
            None => {
                out.push(b'%');
                out.extend(piece);
            }
        }
    }
    out
}

#[cfg(test)]
mod tests {
    use super::*;

    fn filter(chunks: &[&[u8]], release: bool) -> (Vec<u8>, Vec<Step>) {
        let (mut filter, mut output, mut steps) = (MarkFilter::new("N"), Vec::new(), Vec::new());
        let mut take = |piece: Piece| match piece {
            Piece::Output(bytes) => output.extend(bytes),
            Piece::Mark(mark) => steps.push(mark.step),
        };
        for chunk in chunks {
            filter.feed(chunk, &mut take);
            if release {
                filter.release(&mut take);
            }
        }
        (output, steps)
    }

    #[test]
    fn only_our_marks_are_taken_out_wherever_the_output_is_cut() {
        let bytes = b"a\x1b\x1b]133;C;nexus=N;7;x;%1B%25\x07\x1b]133;B;nexus=M;7;primary\x07\x1b]133;A\x07b";
        for cut in 0..bytes.len() {
            let (output, steps) = filter(&[&bytes[..cut], &bytes[cut..]], false);
            assert_eq!(output, b"a\x1b\x1b]133;B;nexus=M;7;primary\x07\x1b]133;A\x07b");
            assert_eq!(steps, [Step::Command(Some("x;\x1b%".into()))]);
        }
    }

    #[test]
    fn a_slow_mark_is_cancelled_outside_and_its_body_stays_private() {
        let (output, steps) = filter(&[b"\x1b]13", b"3;C;nexus=N;7;sec", b"ret\x07"], true);
        assert_eq!((output, steps), (b"\x1b]13\x18".into(), vec![Step::Command(Some("secret".into()))]));
    }

    #[test]
    fn a_mark_cut_short_does_not_swallow_later_output() {
        assert_eq!(filter(&[b"\x1b]133;C;nexus=N;7;sle\n$ "], false), (b"\n$ ".into(), vec![]));
    }
}
