//! The configuration file.

mod assistant;
mod file;
mod pattern;
mod sections;

pub use assistant::{Api, Assistant};
pub use file::{parse_toml, read_text};
pub use pattern::Pattern;
pub use sections::*;

use directories::BaseDirs;
use serde::Deserialize;
use std::{
    env, io,
    path::{Path, PathBuf},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub shell: Shell,
    pub detect: Detect,
    pub send: Send,
    pub title: Title,
    pub alerts: Alerts,
    pub panel: Panel,
    pub remote: Remote,
    pub tasks: Tasks,
    pub assistant: Option<Assistant>,
}

impl Config {
    /// Reads the user's file. Returns the settings to use, and one message for each thing wrong with it.
    pub fn load() -> (Self, Vec<String>) {
        let Some(path) = path() else { return Default::default() };
        match read_text(&path) {
            Ok(text) => Self::parse(&text, &path),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Default::default(),
            Err(error) => (Self::default(), vec![format!("{}: {error}; using the default settings", path.display())]),
        }
    }

    fn parse(text: &str, path: &Path) -> (Self, Vec<String>) {
        parse_toml(text, &path.to_string_lossy())
            .unwrap_or_else(|error| (Self::default(), vec![format!("{error}; using the default settings")]))
    }
}

/// A path from the environment, made absolute because the proxy changes its directory.
pub fn env_path(name: &str) -> Option<PathBuf> {
    std::path::absolute(env::var_os(name)?).ok()
}

/// Our variables that name paths, for a child of ours that may be in another directory.
pub fn own_paths() -> Vec<(&'static str, PathBuf)> {
    ["NEXUS_CONFIG", "NEXUS_RUNTIME_DIR", "NEXUS_STATE_DIR"]
        .into_iter()
        .filter_map(|name| Some((name, env_path(name)?)))
        .collect()
}

pub fn home() -> Option<PathBuf> {
    Some(BaseDirs::new()?.home_dir().into())
}

/// A path with `~` for the home folder.
pub fn tilde(path: &str) -> String {
    // A home folder of `/` would put a tilde on every path.
    let Some(home) = home().filter(|home| home.parent().is_some()) else { return path.into() };
    match Path::new(path).strip_prefix(home) {
        Ok(rest) => format!("~/{}", rest.display()).trim_end_matches('/').into(),
        Err(_) => path.into(),
    }
}

pub fn path() -> Option<PathBuf> {
    env_path("NEXUS_CONFIG").or_else(|| {
        let folder = env_path("XDG_CONFIG_HOME").or_else(|| Some(BaseDirs::new()?.config_dir().into()))?;
        Some(folder.join("nexus/config.toml"))
    })
}

/// The socket of the tmux server that we run under. `$TMUX` is that path, a pid and a session's number.
pub fn tmux_socket() -> Option<String> {
    env::var("TMUX").ok()?.rsplitn(3, ',').last().filter(|path| !path.is_empty()).map(Into::into)
}

pub fn profiles_folder() -> Option<PathBuf> {
    Some(path()?.with_file_name("profiles"))
}

pub fn state_folder() -> Option<PathBuf> {
    env_path("NEXUS_STATE_DIR").or_else(|| {
        let base = BaseDirs::new()?;
        Some(base.state_dir().unwrap_or(base.data_local_dir()).join("nexus"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Config, Vec<String>) {
        Config::parse(text, Path::new("c.toml"))
    }

    #[test]
    fn an_unknown_key_warns_and_the_rest_applies() {
        let (config, problems) = parse("[send]\non_bussy = 1\non_busy = \"queue\"\n");
        assert_eq!(config.send.on_busy, BusyChoice::Queue);
        assert_eq!(problems, ["c.toml, line 2: unknown key `send.on_bussy` is ignored"]);
    }

    #[test]
    fn a_mistake_gets_one_message_with_its_line() {
        for text in ["[send]\non_busy = \"later\"", "[detect]\ncli_prompts = ['(']", "[title]\nformat = "] {
            let (_, problems) = parse(text);
            assert_eq!(problems.len(), 1, "{text}");
            assert!(problems[0].starts_with("c.toml, line 2: ") && !problems[0].contains('\n'), "{problems:?}");
        }
    }

    #[test]
    fn windows_line_ends_and_a_byte_order_mark_are_fine() {
        let (config, problems) = parse("\u{feff}[title]\r\nicons = \"plain\"\r\n");
        assert_eq!((config.title.icons, problems), (Icons::Plain, vec![]));
    }
}
