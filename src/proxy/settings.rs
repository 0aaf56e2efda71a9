//! The config and the profiles that are in force in a terminal. A file that breaks keeps its last good version.

use super::lookout::{LookId, Lookout, Watches};
use crate::{
    config::{self, Config, ConfigFile},
    detect::{Catalog, Profile, Source},
    protocol::clock::Time,
    registry,
};
use std::path::Path;

const KEPT: &str = "this terminal keeps the version that it had";

/// The user's files at one moment.
#[derive(PartialEq)]
pub struct SettingsFiles {
    config: ConfigFile,
    profiles: Vec<Source>,
}

impl SettingsFiles {
    fn look(config_path: &Path, watches: &mut Watches) -> Self {
        let folder = config::profiles_beside(config_path);
        watches.add(config_path);
        watches.add(&folder);
        for profile in registry::profile_files(&folder).iter().filter(|profile| profile.is_symlink()) {
            watches.add(profile);
        }
        Self { config: ConfigFile::read(config_path), profiles: registry::profile_sources(&folder) }
    }
}

pub struct Settings {
    pub config: Config,
    profiles: Vec<Source>,
    /// Why each profile that is in force in an earlier version cannot be used as it is now.
    profile_problems: Vec<String>,
    last_seen: SettingsFiles,
    /// `None` if there is no place for a config file.
    pub lookout: Option<Lookout<SettingsFiles>>,
}

impl Settings {
    /// Call this before the proxy first changes its folder.
    pub fn new(config: Config) -> Self {
        let profiles = config::profiles_folder().as_deref().map(registry::profile_sources).unwrap_or_default();
        let last_seen = SettingsFiles { config: config.file.clone(), profiles: profiles.clone() };
        let lookout = config::path().map(|path| Lookout::new(path, SettingsFiles::look));
        Self { config, profiles, profile_problems: Vec::new(), last_seen, lookout }
    }

    /// Its problems are all that is wrong with the user's files.
    pub fn catalog(&self) -> Catalog {
        let mut catalog = Catalog::new(&self.profiles).with_settings(self.config.detect.clone());
        catalog.problems.extend(self.profile_problems.iter().chain(&self.config.problems).cloned());
        catalog
    }

    /// Has the files looked at as they are now.
    pub fn look(&mut self, now: Time) -> LookId {
        self.lookout.as_mut().map(|lookout| lookout.ask(now)).unwrap_or_default()
    }

    pub fn has_finished(&self, look: LookId) -> bool {
        self.lookout.as_ref().is_none_or(|lookout| lookout.has_finished(look))
    }

    /// Also true once a disk has hung for too long. The settings that are in force then stay.
    pub fn has_looked(&self, look: LookId, now: Time) -> bool {
        self.lookout.as_ref().is_none_or(|lookout| lookout.is_over(look, now))
    }

    /// Takes up what a look has found. Returns whether anything has changed.
    pub fn update(&mut self, now: Time) -> bool {
        let Some(lookout) = &mut self.lookout else { return false };
        let Some(files) = lookout.take(now).filter(|files| *files != self.last_seen) else { return false };
        if files.config != self.last_seen.config {
            match files.config.parse(&lookout.path) {
                Ok(config) => self.config = config,
                Err(error) => self.config.problems = vec![format!("{error}; {KEPT}")],
            }
        }
        if files.profiles != self.last_seen.profiles {
            self.take_profiles(&files.profiles);
        }
        self.last_seen = files;
        true
    }

    /// A typo must not make an agent at work an unknown program, which would lose its turn and its held text.
    fn take_profiles(&mut self, sources: &[Source]) {
        let before = std::mem::take(&mut self.profiles);
        self.profile_problems.clear();
        for source in sources {
            let earlier = before.iter().find(|earlier| earlier.name == source.name && *earlier != source);
            if let Some(earlier) = earlier
                && let Some(mistake) = mistake_in(source)
                && mistake_in(earlier).is_none()
            {
                self.profile_problems.push(format!("{mistake}; {KEPT}"));
                self.profiles.push(earlier.clone());
            } else {
                self.profiles.push(source.clone());
            }
        }
    }
}

fn mistake_in(source: &Source) -> Option<String> {
    match &source.text {
        Ok(text) => config::parse_toml::<Profile>(text, &source.path).err(),
        Err(error) => Some(format!("{}: {error}", source.path)),
    }
}
