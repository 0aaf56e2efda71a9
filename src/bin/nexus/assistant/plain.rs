//! A model's answer without its escape sequences, however it is cut into pieces. Pure.

use crate::protocol::text::printable;

#[derive(Default)]
pub struct Plain {
    parser: vte::Parser,
}

struct Kept(String);

impl vte::Perform for Kept {
    fn print(&mut self, c: char) {
        self.0.push_str(&printable(c.encode_utf8(&mut [0; 4])));
    }

    fn execute(&mut self, byte: u8) {
        if matches!(byte, b'\n' | b'\t') {
            self.0.push(char::from(byte));
        }
    }
}

impl Plain {
    pub fn feed(&mut self, piece: &str) -> String {
        let mut kept = Kept(String::new());
        self.parser.advance(&mut kept, piece.as_bytes());
        kept.0
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_text_gets_through() {
        let mut plain = super::Plain::default();
        let pieces = ["a\x1b", "[2Jb\x1b]52;c;eA", "==\x07c\r\x08\u{9b}\n\t日\x1bP+q\x1b\\"];
        assert_eq!(pieces.map(|piece| plain.feed(piece)).concat(), "abc\n\t日");
    }
}
