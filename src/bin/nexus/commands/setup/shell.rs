//! What a shell's start-up files are given, and what they hold already.

use super::{
    block::Block,
    files,
    places::{Places, shell_name},
};
use crate::{internals::Flavour, protocol::text::shell_quote};
use std::path::Path;

pub const PROGRAMS: [&str; 3] = ["nexus", "nexus-send", "nexus-shell"];

/// How a start-up file brings nexus in.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Wrapping {
    Block,
    /// The line from `nexus init`.
    Line,
    /// That line from another installation, or from a version that loses the terminal's shell integration.
    OutdatedLine,
    /// A bare `exec nexus-shell`.
    Unguarded,
    Nothing,
}

impl Wrapping {
    pub fn of(text: &str, shell: Flavour, proxy: &str) -> Self {
        let has = |words: &str| has_in_force(text, words);
        let runs_this_proxy = has(&format!("-x {}", shell_quote(proxy))) && has("--origin");
        if has(&format!("nexus/init.{}", shell_name(shell))) {
            Self::Block
        } else if has("NEXUS_HOOKS") && runs_this_proxy || has("nexus init") {
            Self::Line
        } else if has("NEXUS_HOOKS") {
            Self::OutdatedLine
        } else if has("exec nexus-shell") {
            Self::Unguarded
        } else {
            Self::Nothing
        }
    }
}

/// Whether a start-up file has these words in a line that is not a comment.
pub fn has_in_force(text: &str, words: &str) -> bool {
    text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(words))
}

/// Whether a login bash, which reads a profile in place of `.bashrc`, comes to nexus too.
pub fn reaches_login_bash(places: &Places) -> bool {
    let text = places.bash_profile().map(|profile| files::text_of(&profile)).unwrap_or_default();
    [".bashrc", "NEXUS_HOOKS", "nexus init", "nexus/init.bash"].iter().any(|words| has_in_force(&text, words))
}

/// It names no program and no home folder, so it can go into files that several machines share.
pub fn block(shell: Flavour, places: &Places) -> Block {
    let path = places.script(shell);
    let script = match path.strip_prefix(&places.home) {
        Ok(below_home) => format!("~/{}", quoted(below_home)),
        Err(_) => quoted(&path),
    };
    // Other shells read `.profile` too, and some people have one file for bash and zsh.
    let posix = |variable| format!(r#"if [ -n "${{{variable}-}}" ] && [ -r {script} ]; then . {script}; fi"#);
    let line = match shell {
        Flavour::Bash => posix("BASH"),
        Flavour::Zsh => posix("ZSH_NAME"),
        Flavour::Fish => format!("if test -r {script}; source {script}; end"),
    };
    Block { reader: shell_name(shell), lines: vec![line] }
}

/// What the block reads. A shell that is about to be wrapped gets no further than its first command.
pub fn script(shell: Flavour, places: &Places, proxy: &str, for_path: Option<&Path>) -> String {
    let mut parts = vec![
        "# `nexus setup` writes this file, and `nexus setup --undo` removes it.".into(),
        format!("# Wraps this terminal or, if it is wrapped, gives this shell its hooks.\n{}", shell.init_line(proxy)),
    ];
    parts.extend(for_path.map(|folder| path_line(shell, folder)));
    parts.extend(completions_loader(shell, places));
    parts.join("\n\n") + "\n"
}

/// The folder goes last, so that it hides no other program.
pub fn path_line(shell: Flavour, folder: &Path) -> String {
    let folder = quoted(folder);
    match shell {
        Flavour::Fish => format!("contains -- {folder} $PATH; or set -gx PATH $PATH {folder}"),
        _ => format!("case :$PATH: in *:{folder}:*) ;; *) export PATH=\"$PATH\":{folder} ;; esac"),
    }
}

/// fish needs none. Each of these reads the completions only at the first Tab.
fn completions_loader(shell: Flavour, places: &Places) -> Option<String> {
    let folder = quoted(&places.completions_folder(shell));
    let first = quoted(&places.completions(shell, PROGRAMS[0]));
    let programs = PROGRAMS.join(" ");
    match shell {
        Flavour::Bash => Some(format!(
            r#"# Loads the completions at the first Tab. On status 124, bash tries that Tab again.
if [[ -r {first} ]]; then
  __nexus_load_completions() {{ . {folder}/"${{1##*/}}" && return 124; }}
  complete -F __nexus_load_completions {programs}
fi"#
        )),
        Flavour::Zsh => Some(format!(
            r#"# For compinit, which the system's zshrc may have run already.
if [[ -r {first} ]]; then
  fpath+=({folder})
  if (( ${{+functions[compdef]}} )); then
    () {{ local name; for name; do autoload -Uz _$name; compdef _$name $name; done }} {programs}
  fi
fi"#
        )),
        Flavour::Fish => None,
    }
}

fn quoted(path: &Path) -> String {
    shell_quote(&path.to_string_lossy())
}
