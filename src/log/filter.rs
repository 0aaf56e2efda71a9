//! Which entries a reader means.

use crate::protocol::{
    log::{Entry, EntryKind, EntryOutcome},
    state::SHORT_ID,
};
use regex::{Regex, RegexBuilder, bytes};
use regex_syntax::hir::literal::Extractor;
use std::time::SystemTime;

/// Each part that is set must hold.
#[derive(Default)]
pub struct Filter {
    /// Any of these must name the entry's terminal. `None` means all terminals.
    terminals: Option<Vec<TerminalWord>>,
    /// Entries that ended earlier are left out.
    pub since: Option<SystemTime>,
    pub kinds: Vec<EntryKind>,
    pub outcomes: Vec<EntryOutcome>,
    id: Option<String>,
    pattern: Option<Regex>,
    /// A line that lacks one of these cannot pass. Looking for them is much quicker than parsing it.
    clues: Vec<bytes::Regex>,
}

enum TerminalWord {
    Tag(String),
    Glob(glob::Pattern),
    NameOrId(String),
}

impl TerminalWord {
    fn parse(word: &str) -> Result<Self, glob::PatternError> {
        Ok(match word.strip_prefix('@') {
            Some(tag) => Self::Tag(tag.into()),
            None if word.contains(['*', '?', '[']) => Self::Glob(glob::Pattern::new(word)?),
            None => Self::NameOrId(word.into()),
        })
    }

    fn names(&self, entry: &Entry) -> bool {
        match self {
            Self::Tag(tag) => entry.tags.contains(tag),
            Self::Glob(pattern) => pattern.matches(&entry.name),
            Self::NameOrId(word) => entry.name == *word || word.len() >= SHORT_ID && entry.terminal.starts_with(word),
        }
    }

    fn clue(&self) -> Option<&str> {
        match self {
            Self::Tag(word) | Self::NameOrId(word) => Some(word),
            Self::Glob(_) => None,
        }
    }
}

impl Filter {
    /// Each word is a name, a glob, a tag with its `@`, or the start of a terminal's id.
    pub fn set_terminals(&mut self, words: &[String]) -> Result<(), glob::PatternError> {
        let words = words.iter().map(|word| TerminalWord::parse(word)).collect::<Result<Vec<_>, _>>()?;
        self.clues.extend(words.iter().map(TerminalWord::clue).collect::<Option<Vec<_>>>().and_then(any_of));
        self.terminals = Some(words);
        Ok(())
    }

    pub fn set_id(&mut self, id: &str) {
        self.clues.extend(any_of(vec![id]));
        self.id = Some(id.into());
    }

    pub fn set_pattern(&mut self, source: &str) -> Result<(), regex::Error> {
        self.pattern = Some(RegexBuilder::new(source).multi_line(true).build()?);
        let starts = regex_syntax::parse(source).map(|parsed| Extractor::new().extract(&parsed));
        if let Some(literals) = starts.as_ref().ok().and_then(|starts| starts.literals()) {
            // A literal may be cut in the middle of a character.
            let texts =
                literals.iter().map(|literal| literal.as_bytes().utf8_chunks().next().map_or("", |it| it.valid()));
            self.clues.extend(any_of(texts.collect()));
        }
        Ok(())
    }

    pub(super) fn may_pass(&self, line: &[u8]) -> bool {
        self.clues.iter().all(|clue| clue.is_match(line))
    }

    pub(super) fn passes(&self, entry: &Entry) -> bool {
        self.terminals.as_ref().is_none_or(|words| words.iter().any(|word| word.names(entry)))
            && self.since.is_none_or(|since| entry.ended() >= Some(since))
            && (self.kinds.is_empty() || self.kinds.contains(&entry.kind))
            && (self.outcomes.is_empty() || self.outcomes.contains(&entry.outcome))
            && self.id.as_ref().is_none_or(|id| entry.id == *id)
            && self.pattern.as_ref().is_none_or(|pattern| entry.texts().any(|text| pattern.is_match(text)))
    }
}

/// A pattern that fits each line of JSON in which a string holds one of these texts. `None` if any line might.
fn any_of(texts: Vec<&str>) -> Option<bytes::Regex> {
    let may_be_escaped = |c: char| c.is_control() || "\"\\/".contains(c);
    let mut choices = Vec::new();
    for text in texts {
        let longest_part = text.split(may_be_escaped).max_by_key(|part| part.len()).filter(|part| !part.is_empty())?;
        choices.push(regex::escape(longest_part));
    }
    // Other programs than ours escape more.
    choices.push(r"\\u".into());
    bytes::Regex::new(&choices.join("|")).ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_clues_never_hide_a_match() {
        let text = "Say \"héllo\"\tto C:\\dir/file\n日本語 42";
        let entry = Entry { text: Some(text.into()), ..Entry::default() };
        let line = serde_json::to_vec(&entry).unwrap();
        for source in
            [r#""héllo"\tto"#, r"(?i)SAY|never", r"C:\\dir/f", r"file\n日本", r"^日本語 \d+$", r"\w+ 42", "", "\""]
        {
            let mut filter = Filter::default();
            filter.set_pattern(source).unwrap();
            assert!(filter.passes(&entry) && filter.may_pass(&line), "{source}");
        }
        let mut filter = Filter::default();
        filter.set_pattern("goodbye|farewell").unwrap();
        assert!(!filter.may_pass(&line));
    }
}
