//! The marked lines that `nexus setup` keeps in a file of the user's. The file is bytes here, since it may be in any
//! encoding. Only whole lines are added, at the top, so taking them out gives the same bytes back.

const BYTE_ORDER_MARK: &[u8] = b"\xef\xbb\xbf";

#[derive(Clone)]
pub struct Block {
    /// The program that reads it. Two shells may share one file.
    pub reader: &'static str,
    pub lines: Vec<String>,
}

impl Block {
    /// Its lines end in a bare line feed in any file: a shell takes a carriage return for part of a word.
    pub fn text(&self) -> String {
        let (start, lines, end) = (self.start_marker(), self.lines.join("\n"), self.end_marker());
        format!("{start} `nexus setup --undo` removes this block\n{lines}\n{end}\n")
    }

    pub fn is_in(&self, file: &[u8]) -> bool {
        lines_of(file).any(|line| trimmed(line).starts_with(self.start_marker().as_bytes()))
    }

    /// The file with this block at its top, and no earlier copy of it.
    pub fn added_to(&self, file: &[u8]) -> Vec<u8> {
        let file = self.removed_from(file);
        let (head, rest) = file.split_at(self.place_in(&file));
        [head, self.text().as_bytes(), rest].concat()
    }

    /// What the user has written between the markers stays.
    pub fn removed_from(&self, file: &[u8]) -> Vec<u8> {
        let (start, end) = (self.start_marker(), self.end_marker());
        let mut kept = Vec::new();
        let mut is_inside = false;
        for line in lines_of(file) {
            let words = trimmed(line);
            if words.starts_with(start.as_bytes()) {
                is_inside = true;
                if line.starts_with(BYTE_ORDER_MARK) {
                    kept.extend(BYTE_ORDER_MARK);
                }
            } else if words == end.as_bytes() {
                is_inside = false;
            } else if !(is_inside && self.is_own_line(words)) {
                kept.extend(line);
            }
        }
        kept
    }

    /// An earlier set-up may have had its script in another folder.
    fn is_own_line(&self, line: &[u8]) -> bool {
        let script = format!("nexus/init.{}", self.reader);
        self.lines.iter().any(|own| own.as_bytes() == line) || memchr::memmem::find(line, script.as_bytes()).is_some()
    }

    fn place_in(&self, file: &[u8]) -> usize {
        // fish skips the mark if it comes first. To the others it is a word, and would make our comment a command.
        if file.starts_with(BYTE_ORDER_MARK) && self.reader == "fish" {
            return BYTE_ORDER_MARK.len();
        }
        let first = lines_of(file).next().unwrap_or_default();
        let is_for_editors = first.starts_with(b"#") && memchr::memmem::find(first, b"-*-").is_some();
        let must_stay_first = first.starts_with(b"#!") || is_for_editors;
        if must_stay_first && first.ends_with(b"\n") { first.len() } else { 0 }
    }

    fn start_marker(&self) -> String {
        format!("# >>> nexus for {} >>>", self.reader)
    }

    fn end_marker(&self) -> String {
        format!("# <<< nexus for {} <<<", self.reader)
    }
}

fn lines_of(file: &[u8]) -> impl Iterator<Item = &[u8]> {
    file.split_inclusive(|&byte| byte == b'\n')
}

fn trimmed(line: &[u8]) -> &[u8] {
    line.strip_prefix(BYTE_ORDER_MARK).unwrap_or(line).trim_ascii()
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    fn block(reader: &'static str) -> Block {
        Block { reader, lines: vec![format!(". ~/nexus/init.{reader}")] }
    }

    fn pieces() -> impl Strategy<Value = Vec<u8>> {
        let piece = prop::sample::select(vec![BYTE_ORDER_MARK, b"#!", b"# -*-", b"\n", b"\r\n", b"\xff", b"x", b" "]);
        prop::collection::vec(piece, 0..8).prop_map(|pieces| pieces.concat())
    }

    proptest! {
        #[test]
        fn removing_gives_the_same_bytes_back(file in pieces(), reader in prop::sample::select(vec!["bash", "fish"])) {
            let block = block(reader);
            let added = block.added_to(&file);
            prop_assert!(block.is_in(&added) && !block.is_in(&file));
            prop_assert_eq!(&block.added_to(&added), &added);
            prop_assert_eq!(block.removed_from(&added), file);
        }
    }

    #[test]
    fn a_line_that_must_be_first_stays_first() {
        let bash = block("bash");
        for first in ["#!/bin/bash\n", "# -*- mode: sh -*-\n"] {
            assert_eq!(bash.added_to(format!("{first}x").as_bytes()), format!("{first}{}x", bash.text()).as_bytes());
        }
    }

    #[test]
    fn the_users_lines_stay_in_a_block_that_was_edited_converted_or_lost_its_end() {
        let bash = block("bash");
        let edited = bash.text().replace("# <<<", "mine\n# <<<") + "later\n";
        assert_eq!(bash.removed_from(edited.as_bytes()), b"mine\nlater\n");
        assert_eq!(bash.removed_from(edited.replace('\n', "\r\n").as_bytes()), b"mine\r\nlater\r\n");
        assert_eq!(bash.removed_from(edited.replace(&bash.end_marker(), "#").as_bytes()), b"mine\n#\nlater\n");
    }

    #[test]
    fn another_shells_block_stays() {
        let both = block("zsh").added_to(&block("bash").added_to(b""));
        assert_eq!(block("zsh").removed_from(&both), block("bash").text().as_bytes());
    }
}
