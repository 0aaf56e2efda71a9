//! The words of a command line, as far as every shell reads them alike.

use std::str::Chars;

#[derive(Debug, Default, PartialEq)]
pub struct PlainWords {
    pub words: Vec<String>,
    /// Nothing follows them: no expansion, operator or further command.
    pub is_whole_line: bool,
}

impl PlainWords {
    pub fn of(line: &str) -> Self {
        let mut words = Vec::new();
        let mut word: Option<String> = None;
        let mut rest = line.trim().chars();
        while let Some(c) = rest.next() {
            if c == ' ' {
                words.extend(word.take());
                continue;
            }
            // Only a program's path may start in the home folder, since only that is not quoted again.
            let is_home = c == '~' && word.is_none() && words.is_empty();
            let piece = if is_home { Some(c.into()) } else { piece(c, &mut rest) };
            match piece {
                Some(piece) => word.get_or_insert_default().push_str(&piece),
                None => return Self { words, is_whole_line: false },
            }
        }
        words.extend(word);
        Self { words, is_whole_line: true }
    }
}

/// What a character, or the quotation that it opens, stands for. `None` if a shell would make more of it.
fn piece(first: char, rest: &mut Chars) -> Option<String> {
    match first {
        '\'' | '"' => {
            let (inside, after) = rest.as_str().split_once(first)?;
            *rest = after.chars();
            let special = if first == '"' { "\\$`!" } else { "\\" };
            (!inside.contains(|c| special.contains(c))).then(|| inside.into())
        }
        '\\' => rest.next().filter(char::is_ascii_punctuation).map(String::from),
        _ => (first.is_alphanumeric() || "-_./:+@=,".contains(first)).then(|| first.into()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_end_where_a_shell_would_do_more_than_unquote() {
        for (line, words, is_whole_line) in [
            (r#"~/a  -m "b c"d 'it'\''s' ''"#, &["~/a", "-m", "b cd", "it's", ""][..], true),
            ("a b; c", &["a"], false),
            (r#"a "$(b)" c"#, &["a"], false),
            ("a ~/b", &["a"], false),
            ("a 'b", &["a"], false),
            ("a b\nc", &["a"], false),
        ] {
            let found = PlainWords::of(line);
            assert_eq!(found.words, words, "{line}");
            assert_eq!(found.is_whole_line, is_whole_line, "{line}");
        }
    }
}
