//! Notices changes to the user's profile files.

use crate::{
    config,
    detect::Catalog,
    registry::{self, ProfileStamp},
};
use std::path::PathBuf;

pub struct ProfileWatch {
    folder: PathBuf,
    stamps: Vec<ProfileStamp>,
}

impl ProfileWatch {
    /// `None` if there is no place for profiles.
    pub fn new() -> Option<Self> {
        let folder = config::profiles_folder()?;
        Some(Self { stamps: registry::profile_stamps(&folder), folder })
    }

    pub fn reload_if_changed(&mut self) -> Option<Catalog> {
        let stamps = registry::profile_stamps(&self.folder);
        if stamps == self.stamps {
            return None;
        }
        self.stamps = stamps;
        Some(Catalog::new(&registry::profile_sources(&self.folder)))
    }
}
