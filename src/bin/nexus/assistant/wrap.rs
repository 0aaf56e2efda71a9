//! Breaking an answer's rows between words, as it comes. Pure.
//!
//! A word that reaches the edge is overwritten with spaces and written again, so the terminal itself wraps there. A line
//! break of ours would split a command that is copied from the screen in two.

use crate::protocol::text::{cells, width};

const TAB_STOP: usize = 8;
const FENCE: &str = "```";

#[derive(Default)]
pub struct WordWrap {
    /// The cells in use on the cursor's row.
    column: usize,
    /// The word that ends at the cursor.
    word: String,
    line: String,
    /// Between fences, where added spaces could change the meaning.
    in_code: bool,
}

impl WordWrap {
    /// What to write for this piece of plain text, on a terminal that is `cols` wide.
    pub fn feed(&mut self, text: &str, cols: usize) -> String {
        let mut output = String::new();
        for c in text.chars() {
            match c {
                '\n' => self.end_line(),
                '\t' => self.tab(cols),
                _ => self.advance(c, cols, &mut output),
            }
            output.push(c);
        }
        output
    }

    fn end_line(&mut self) {
        let in_code = self.in_code != self.line.trim_start().starts_with(FENCE);
        *self = Self { in_code, ..Self::default() };
    }

    fn tab(&mut self, cols: usize) {
        self.word.clear();
        if self.column < cols {
            self.column = (self.column + 1).next_multiple_of(TAB_STOP).min(cols - 1);
        }
    }

    fn advance(&mut self, c: char, cols: usize, output: &mut String) {
        self.line.push(c);
        // Chinese and Japanese have no spaces, and may break at any character.
        if c == ' ' || width(c) > 1 {
            self.word.clear();
        } else {
            // The last cell is left for the space after a word, which would otherwise indent the next row.
            if width(c) > 0 && self.column + 1 >= cols && !self.in_code {
                self.move_word_down(cols, output);
            }
            self.word.push(c);
        }
        if self.column + width(c) > cols {
            self.column = 0;
        }
        self.column += width(c);
    }

    /// A word that has had a whole row stays where it is.
    fn move_word_down(&mut self, cols: usize, output: &mut String) {
        let length = cells(&self.word);
        if length >= self.column || self.column > cols || (length == 0 && self.column == cols) {
            return;
        }
        let start = self.column - length;
        output.push_str(&format!("\x1b[{}G{}{}", start + 1, " ".repeat(cols - start), self.word));
        self.column = length;
    }
}

#[cfg(test)]
mod tests {
    use super::WordWrap;

    /// The rows of a terminal that is 10 cells wide, which must not depend on how the text is cut into pieces.
    fn rows(text: &str) -> Vec<String> {
        let whole = WordWrap::default().feed(text, 10);
        let mut wrap = WordWrap::default();
        assert_eq!(text.chars().map(|c| wrap.feed(&c.to_string(), 10)).collect::<String>(), whole);
        let mut terminal = vt100::Parser::new(9, 10, 0);
        terminal.process(whole.replace('\n', "\r\n").as_bytes());
        terminal.screen().rows(0, 10).map(|row| row.trim_end().to_string()).filter(|row| !row.is_empty()).collect()
    }

    #[test]
    fn rows_break_between_words() {
        assert_eq!(rows("one two three four five"), ["one two", "three", "four five"]);
        assert_eq!(rows("123456789 next\nshort"), ["123456789", "next", "short"]);
        assert_eq!(rows("12345678 a b"), ["12345678", "a b"]);
        assert_eq!(rows("a 0123456789012 bc defgh"), ["a", "0123456789", "012 bc", "defgh"]);
        assert_eq!(rows("a日本語日本語 ab cdef"), ["a日本語日", "本語 ab", "cdef"]);
        assert_eq!(rows("a\tword"), ["a", "word"]);
        assert_eq!(rows("un cafe\u{301} cre\u{300}me"), ["un cafe\u{301}", "cre\u{300}me"]);
    }

    #[test]
    fn fenced_code_is_left_as_it_is() {
        assert_eq!(
            rows("```\necho 'a bcd'\n```\none two three"),
            ["```", "echo 'a bc", "d'", "```", "one two", "three"]
        );
    }
}
