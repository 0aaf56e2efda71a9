//! What a process is called, and whether a profile's `[match]` table means it.

use super::{catalog::Catalog, profile::Matcher};
use crate::protocol::{probe::Process, text::file_name};

/// The name that a process was run by, without a login shell's dash or what it has added to its own title.
pub fn command_name(process: &Process) -> &str {
    let first = process.argv.first().map_or("", String::as_str);
    let command = if first.starts_with('/') { file_name(first) } else { first };
    file_name(command.split([' ', ':']).next().unwrap_or("")).trim_start_matches('-')
}

pub struct Names<'a> {
    /// The name for people. For a script it is the script's, not its interpreter's.
    pub shown: &'a str,
    /// The names that a profile may match.
    words: Vec<&'a str>,
    path: &'a str,
    /// What a script has called itself, in place of its path and its arguments.
    title: Option<&'a str>,
    is_script: bool,
    process: &'a Process,
}

impl<'a> Names<'a> {
    pub fn of(process: &'a Process, catalog: &Catalog) -> Self {
        let own = command_name(process);
        let interpreter = |name| catalog.interpreters().find(|rules| has_name(rules, name));
        let mut plain =
            Self { shown: own, words: vec![own], path: &process.exe, title: None, is_script: false, process };
        let Some(rules) = interpreter(own) else {
            // A link under another name is still that program. An interpreter under another title is running a script.
            let executable = file_name(&process.exe);
            if interpreter(executable).is_none() {
                plain.words.push(executable);
            } else {
                plain.title = Some(own);
            }
            return plain;
        };
        let mut args = process.argv.iter().skip(1);
        while let Some(arg) = args.next() {
            if rules.code_args.contains(arg) {
                return Self { shown: own, words: Vec::new(), path: "", ..plain };
            } else if rules.value_args.contains(arg) {
                args.next();
            } else if !arg.starts_with('-') && !arg.is_empty() {
                return Self {
                    shown: file_name(arg),
                    words: vec![file_name(arg)],
                    path: arg,
                    is_script: true,
                    ..plain
                };
            }
        }
        plain
    }

    /// The path of the script that an interpreter runs.
    pub fn script(&self) -> Option<&'a str> {
        self.is_script.then_some(self.path)
    }

    /// `reporter` is what the program calls itself in its status reports.
    pub fn fit(&self, rules: &Matcher, reporter: Option<&str>) -> bool {
        let is_reporter = reporter.is_some_and(|app| calls_itself(app, self.shown));
        let has_any = |wanted: &[String]| self.process.argv.iter().skip(1).any(|arg| wanted.contains(arg));
        let is_named = self.words.iter().any(|word| has_name(rules, word))
            || rules.paths.iter().any(|part| self.path.contains(part))
            || self.is_script && rules.scripts.iter().any(|name| name == self.shown)
            || is_reporter && rules.shared_names.iter().any(|name| name == self.shown)
            || rules.titles.iter().any(|title| self.title == Some(title));
        is_named && !has_any(&rules.except_args) && (rules.only_args.is_empty() || has_any(&rules.only_args))
    }
}

/// Whether the `app` of a status report is this name, or starts with it as a word, as `name-cli` does.
pub fn calls_itself(app: &str, name: &str) -> bool {
    app.to_lowercase().strip_prefix(name).is_some_and(|rest| !rest.starts_with(char::is_alphanumeric))
}

/// The command that a relay such as sudo was given to run, in place of a shell.
pub fn relayed_command(process: &Process, rules: &Matcher) -> Option<Vec<String>> {
    let mut args = process.argv.iter().skip(1);
    while let Some(arg) = args.next() {
        // Options of one letter may be joined, and then the last can take a value.
        let last_letter =
            arg.strip_prefix('-').filter(|rest| !rest.starts_with('-')).and_then(|rest| rest.chars().last());
        let option = last_letter.map_or(arg.clone(), |letter| format!("-{letter}"));
        if rules.code_args.contains(&option) {
            return Some(args.next()?.split_whitespace().map(String::from).collect());
        } else if rules.value_args.contains(&option) {
            args.next();
        } else if rules.runs_operand && !arg.starts_with('-') && !arg.contains('=') {
            return Some([arg].into_iter().chain(args).cloned().collect());
        }
    }
    None
}

/// A version at the end of a name does not count, nor do `.exe` and `.js`.
fn has_name(rules: &Matcher, word: &str) -> bool {
    let word = before_wrapping(word).unwrap_or(word);
    let word = word.trim_end_matches(".exe").trim_end_matches(".js");
    let bare = word.trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
    rules.names.iter().any(|name| name == word || name == bare)
}

/// Nix puts a wrapper in a program's place, and renames the program to `.NAME-wrapped` or `.NAME-unwrapped`. Each
/// further wrapper adds an underscore, or another dot and suffix.
fn before_wrapping(word: &str) -> Option<&str> {
    let hidden = word.strip_prefix('.')?.trim_end_matches('_');
    let inner = hidden.strip_suffix("-wrapped").or_else(|| hidden.strip_suffix("-unwrapped"))?;
    Some(before_wrapping(inner).unwrap_or(inner))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_program_keeps_its_name_behind_a_wrapper() {
        let rules = Matcher { names: vec!["gizmo".into()], ..Matcher::default() };
        for word in
            [".gizmo-wrapped", ".gizmo-unwrapped", ".gizmo-wrapped_", "..gizmo-wrapped-wrapped", ".gizmo3.1-wrapped"]
        {
            assert!(has_name(&rules, word), "{word}");
        }
        for word in [".gizmo", "gizmo-wrapped", ".gizmos-wrapped", ".-wrapped"] {
            assert!(!has_name(&rules, word), "{word}");
        }
    }
}
