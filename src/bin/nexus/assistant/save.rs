//! A closing `> file` in the chat. A question may end like that by chance, so no file is ever overwritten.

use anyhow::{Context, Result, bail};
use std::{
    fs::OpenOptions,
    io::Write,
    os::unix::fs::OpenOptionsExt,
    path::{Path, PathBuf},
};

#[derive(Debug, PartialEq)]
pub struct Save {
    path: PathBuf,
    append: bool,
}

impl Save {
    pub fn split<'a>(line: &'a str, home: Option<&Path>) -> (&'a str, Option<Self>) {
        let Some((question, rest)) = line.rsplit_once(" >") else { return (line, None) };
        let name = rest.strip_prefix('>').unwrap_or(rest).trim_start();
        let is_name =
            name.contains(char::is_alphabetic) && name.chars().all(|c| c.is_alphanumeric() || "~/._+-".contains(c));
        if !is_name || name.starts_with("/dev/") {
            return (line, None);
        }
        let path = match (name.strip_prefix("~/"), home) {
            (Some(inside), Some(home)) => home.join(inside),
            _ => name.into(),
        };
        (question.trim_end(), Some(Self { path, append: rest.starts_with('>') }))
    }

    pub fn check(&self) -> Result<()> {
        if !self.append && self.path.symlink_metadata().is_ok() {
            bail!(
                "{} exists; choose another name, or add to it with >>. If that was part of the question, end it with ?",
                self.path.display()
            );
        }
        Ok(())
    }

    /// Returns what to tell the user.
    pub fn write(&self, text: &str) -> Result<String> {
        let mut options = OpenOptions::new();
        options.write(true).create(true).mode(0o600);
        let file = options.append(self.append).create_new(!self.append).open(&self.path);
        file.and_then(|mut file| writeln!(file, "{}", text.trim_end()))
            .with_context(|| format!("cannot write {}", self.path.display()))?;
        Ok(format!("saved in {}", self.path.display()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closing_file_name_counts() {
        let split = |line| Save::split(line, Some(Path::new("/h")));
        assert_eq!(split("why? > a.md"), ("why?", Some(Save { path: "a.md".into(), append: false })));
        assert_eq!(split("/sessions >>~/b"), ("/sessions", Some(Save { path: "/h/b".into(), append: true })));
        for line in [
            "is 3 > 2",
            "what does ls > out do",
            "explain `ls > out`",
            "why ls > out?",
            "a->b",
            "explain x > /dev/null",
        ] {
            assert_eq!(split(line), (line, None));
        }
    }
}
