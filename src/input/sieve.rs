//! Finds a terminal's answers to the status query (OSC 7501) among the keys, before any of those is passed on.

/// The query, and the start of each answer.
pub const STATUS_QUERY: &str = "\x1b]7501;?";
/// The protocol's limit for a sequence.
const MAX_ANSWER: usize = 4096;
/// This much of an answer could also be a key: Esc, or Alt-].
const KEY_LENGTH: usize = 2;

#[derive(Debug, Default)]
pub struct AnswerSieve {
    /// What may be the start of an answer.
    held: Vec<u8>,
}

enum Start {
    /// With its length.
    Answer(usize),
    Unfinished,
    Other,
}

impl AnswerSieve {
    /// Returns the input without the answers that `passes` turns down. An unfinished one is held back, and with
    /// `holds_keys` even one so short that it may be a key.
    pub fn sift(&mut self, input: &[u8], holds_keys: bool, mut passes: impl FnMut() -> bool) -> Vec<u8> {
        let all = [&self.release(), input].concat();
        let (mut passed, mut rest) = (Vec::with_capacity(all.len()), &all[..]);
        while let Some(at) = memchr::memchr(0x1b, rest) {
            passed.extend(&rest[..at]);
            rest = &rest[at..];
            let (length, is_kept) = match start_of(rest) {
                Start::Answer(length) => (length, passes()),
                Start::Unfinished if holds_keys || rest.len() > KEY_LENGTH => {
                    self.held = rest.into();
                    return passed;
                }
                Start::Unfinished | Start::Other => (1, true),
            };
            if is_kept {
                passed.extend(&rest[..length]);
            }
            rest = &rest[length..];
        }
        passed.extend(rest);
        passed
    }

    pub fn is_holding(&self) -> bool {
        !self.held.is_empty()
    }

    pub fn may_hold_key(&self) -> bool {
        (1..=KEY_LENGTH).contains(&self.held.len())
    }

    pub fn release(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.held)
    }
}

fn start_of(bytes: &[u8]) -> Start {
    let head = STATUS_QUERY.as_bytes();
    let Some(tail) = bytes.strip_prefix(head) else {
        return if head.starts_with(bytes) { Start::Unfinished } else { Start::Other };
    };
    let lists = tail.iter().take(MAX_ANSWER).take_while(|byte| !byte.is_ascii_control()).count();
    match &tail[lists..] {
        [] | [0x1b] => Start::Unfinished,
        [0x07, ..] => Start::Answer(head.len() + lists + 1),
        [0x1b, b'\\', ..] => Start::Answer(head.len() + lists + 2),
        _ => Start::Other,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_unwanted_answers_are_taken_out_wherever_the_input_is_cut() {
        let input = b"a\x1b\x1b]7501;?\x07b\x1b]7501;?:states=idle\x1b\\\x1b]7501;?c\r\x1b]11;x\x07\x1b[A";
        for cut in 0..input.len() {
            let (mut sieve, mut wanted) = (AnswerSieve::default(), true);
            let mut sift = |piece| sieve.sift(piece, true, || std::mem::take(&mut wanted));
            let passed = [sift(&input[..cut]), sift(&input[cut..])].concat();
            assert_eq!(passed, b"a\x1b\x1b]7501;?\x07b\x1b]7501;?c\r\x1b]11;x\x07\x1b[A");
        }
    }

    #[test]
    fn a_key_is_held_only_on_request() {
        let mut sieve = AnswerSieve::default();
        assert_eq!(sieve.sift(b"a\x1b", false, || false), b"a\x1b");
        assert_eq!(sieve.sift(b"a\x1b", true, || false), b"a");
        assert_eq!(sieve.release(), b"\x1b");
    }
}
