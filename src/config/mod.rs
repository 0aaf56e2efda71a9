//! The configuration file.

mod assistant;
mod file;
mod log;
mod pattern;
mod placeholder;
mod sections;
mod worktree;

pub use assistant::{Api, Assistant};
pub use file::{from_table, parse_toml, read_text, table_of};
pub use log::Log;
pub use pattern::Pattern;
pub use placeholder::Placeholder;
pub use sections::*;
pub use worktree::Worktrees;

use crate::sys;
use serde::Deserialize;
use std::{
    env, fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
};

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub shell: Shell,
    pub detect: Detect,
    pub send: Send,
    pub title: Title,
    pub report: Report,
    pub alerts: Alerts,
    pub panel: Panel,
    pub remote: Remote,
    pub tasks: Tasks,
    pub worktree: Worktrees,
    pub log: Log,
    pub assistant: Option<Assistant>,
    /// What these settings were read from.
    #[serde(skip)]
    pub file: ConfigFile,
    /// One message for each thing wrong with the file.
    #[serde(skip)]
    pub problems: Vec<String>,
}

impl Config {
    /// Reads the user's file. Returns the settings to use, and one message for each thing wrong with it.
    pub fn load() -> (Self, Vec<String>) {
        let config = path().map(|path| ConfigFile::read(&path).parse_or_default(&path)).unwrap_or_default();
        let problems = config.problems.clone();
        (config, problems)
    }
}

/// The config file at one moment.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum ConfigFile {
    #[default]
    Missing,
    Text(String),
    /// With the cause.
    Unreadable(String),
}

impl ConfigFile {
    pub fn read(path: &Path) -> Self {
        match read_text(path) {
            Ok(text) => Self::Text(text),
            Err(error) if error.kind() == io::ErrorKind::NotFound => Self::Missing,
            Err(error) => Self::Unreadable(error.to_string()),
        }
    }

    /// The error is one line that names the file and what keeps it from being used.
    pub fn parse(&self, path: &Path) -> Result<Config, String> {
        let (config, problems) = match self {
            Self::Missing => Default::default(),
            Self::Text(text) => parse_toml(text, &path.to_string_lossy())?,
            Self::Unreadable(cause) => return Err(format!("{}: {cause}", path.display())),
        };
        Ok(Config { file: self.clone(), problems, ..config })
    }

    fn parse_or_default(self, path: &Path) -> Config {
        let error = match self.parse(path) {
            Ok(config) => return config,
            Err(error) => error,
        };
        // A login shell has nothing else to name the real shell, and `ssh host command` can show no warning.
        let (shell, log) = match &self {
            Self::Text(text) => (file::salvage_table(text, "shell").unwrap_or_default(), Log::salvage(text)),
            _ => (Shell::default(), Log::without_limits()),
        };
        let problems = vec![format!("{error}; using the default settings")];
        Config { shell, log, file: self, problems, ..Config::default() }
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
    env::var_os("HOME").filter(|home| !home.is_empty()).map(PathBuf::from).or_else(sys::passwd_home)
}

/// The XDG specification says to ignore a relative path.
pub fn xdg_folder(variable: &str) -> Option<PathBuf> {
    env::var_os(variable).map(PathBuf::from).filter(|folder| folder.is_absolute())
}

/// Where macOS has programs keep their files. `None` on other systems.
fn native_folder(home: &Path) -> Option<PathBuf> {
    cfg!(target_os = "macos").then(|| home.join("Library/Application Support/nexus"))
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
        let folder = match xdg_folder("XDG_CONFIG_HOME") {
            Some(folder) => folder.join("nexus"),
            None => {
                let home = home()?;
                config_folder(home.join(".config/nexus"), native_folder(&home))
            }
        };
        Some(folder.join("config.toml"))
    })
}

/// Command-line tools use `~/.config` on every system. On macOS the `native` folder is another one, and counts for those
/// who keep their settings there.
fn config_folder(usual: PathBuf, native: Option<PathBuf>) -> PathBuf {
    native.filter(|native| ["config.toml", "profiles"].iter().any(|name| native.join(name).exists())).unwrap_or(usual)
}

/// The socket of the tmux server that we run under. `$TMUX` is that path, a pid and a session's number.
pub fn tmux_socket() -> Option<String> {
    env::var("TMUX").ok()?.rsplitn(3, ',').last().filter(|path| !path.is_empty()).map(Into::into)
}

pub fn profiles_folder() -> Option<PathBuf> {
    Some(profiles_beside(&path()?))
}

pub fn profiles_beside(config_path: &Path) -> PathBuf {
    config_path.with_file_name("profiles")
}

pub fn state_folder() -> Option<PathBuf> {
    env_path("NEXUS_STATE_DIR").or_else(|| {
        let home = home()?;
        let usual = || xdg_folder("XDG_STATE_HOME").unwrap_or_else(|| home.join(".local/state")).join("nexus");
        let folder = native_folder(&home).unwrap_or_else(usual);
        // `sudo -E` keeps the user's home, and a folder that root made there would lock the user out.
        let owner = |path: &Path| fs::metadata(path).ok().map(|found| found.uid());
        let is_guest = sys::uid() == 0 && owner(&home).is_some_and(|uid| uid != 0) && owner(&folder) != Some(0);
        if is_guest { Some(sys::passwd_home()?.join(".local/state/nexus")) } else { Some(folder) }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(text: &str) -> (Config, Vec<String>) {
        let config = ConfigFile::Text(text.into()).parse_or_default(Path::new("c.toml"));
        let problems = config.problems.clone();
        (config, problems)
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
    fn the_native_folder_counts_only_if_it_has_settings() {
        let home = tempfile::tempdir().unwrap();
        let (usual, native) = (home.path().join("usual"), home.path().join("native"));
        std::fs::create_dir_all(native.join("tasks")).unwrap();
        assert_eq!(config_folder(usual.clone(), Some(native.clone())), usual);
        std::fs::write(native.join("config.toml"), "").unwrap();
        assert_eq!(config_folder(usual, Some(native.clone())), native);
    }

    #[test]
    fn windows_line_ends_and_a_byte_order_mark_are_fine() {
        let (config, problems) = parse("\u{feff}[title]\r\nicons = \"plain\"\r\n");
        assert_eq!((config.title.icons, problems), (Icons::Plain, vec![]));
    }
}
