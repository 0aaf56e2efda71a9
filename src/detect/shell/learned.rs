//! A prompt learned by its looks, for a shell that sends no marks.

use crate::protocol::text::file_name;

#[derive(Clone, Debug, PartialEq)]
pub struct LearnedPrompt {
    shape: String,
    /// The terminal's mode at that prompt.
    canonical: bool,
}

impl LearnedPrompt {
    pub fn new(prompt: &str, cwd: &str, canonical: bool) -> Self {
        Self { shape: shape(prompt, cwd), canonical }
    }

    pub fn looks_like(&self, prompt: &str, cwd: &str) -> bool {
        self.shape == shape(prompt, cwd)
    }
}

/// A prompt without the parts that change from one command to the next: its numbers, and the folder in any spelling.
fn shape(prompt: &str, cwd: &str) -> String {
    let is_folder = |word: &str| word.starts_with('~') || !word.is_empty() && word == file_name(cwd);
    let is_gap = |c: char| c.is_whitespace() || ":$#%>❯[]()".contains(c);
    let prompt = if cwd.len() > 1 { prompt.replace(cwd, "/") } else { prompt.into() };
    let words = prompt.split_inclusive(is_gap).map(|piece| {
        let word = piece.trim_end_matches(is_gap);
        if word == "/" || is_folder(word) { &piece[word.len()..] } else { piece }
    });
    words.flat_map(str::chars).filter(|c| !c.is_ascii_digit()).collect()
}

#[cfg(test)]
mod tests {
    use super::shape;

    #[test]
    fn a_prompt_keeps_its_shape_in_another_folder() {
        let first = shape("me@box:~$ ", "/home/me2");
        assert_eq!(shape("me@box:~/src/app$ ", "/home/me2/src/app"), first);
        assert_eq!(shape("me@box:/tmp$ ", "/tmp"), first);
        assert_ne!(shape("Name$ ", "/tmp"), first);
        assert_eq!(shape("me@box:~$ ", "/home/me"), first);
    }
}
