//! Which lines of some output a reader has not had yet. Pure.

use serde::{Deserialize, Serialize};

/// How many lines must agree to find one's place in output whose start has gone.
const OVERLAP: usize = 3;

/// How far a reader has come.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Bookmark {
    /// How many bytes of the settled output it has had.
    pub offset: u64,
    /// The lines after those, as it had them. They were on the screen, where a program can still change them.
    seen: Vec<String>,
}

impl Bookmark {
    /// Takes the output from `offset` on, and returns the lines that are new or have changed.
    pub fn advance<'a>(&mut self, settled: &'a str, on_screen: &[&'a str]) -> Vec<&'a str> {
        let mut unread = Vec::new();
        for (at, line) in settled.lines().chain(on_screen.iter().copied()).enumerate() {
            if self.seen.get(at).is_none_or(|seen| seen != line) {
                unread.push(line);
            }
        }
        self.seen = on_screen.iter().map(|&line| line.into()).collect();
        unread
    }

    /// For output that is kept only in part: forgets the lines that have gone from its start.
    pub fn realign(&mut self, lines: &[&str]) {
        let last = &self.seen[self.seen.len().saturating_sub(OVERLAP)..];
        let end = lines.windows(last.len().max(1)).position(|window| window == last).map_or(0, |at| at + last.len());
        self.seen = lines[..end].iter().map(|&line| line.into()).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::Bookmark;

    #[test]
    fn a_line_comes_once_unless_it_changes() {
        let mut bookmark = Bookmark::default();
        assert_eq!(bookmark.advance("a\n", &["b", "50%"]), ["a", "b", "50%"]);
        assert_eq!(bookmark.advance("", &["b", "50%"]), [""; 0]);
        assert_eq!(bookmark.advance("b\n100%\n", &["b"]), ["100%", "b"]);
    }

    #[test]
    fn the_place_is_found_again_after_the_start_has_gone() {
        let (mut bookmark, later) = (Bookmark::default(), ["2", "3", "4", "5", "6"]);
        bookmark.advance("", &["1", "2", "3", "4"]);
        bookmark.realign(&later);
        assert_eq!(bookmark.advance("", &later), ["5", "6"]);
    }
}
