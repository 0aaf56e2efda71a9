//! Brings changed settings to the parts that use them. A request or a query waits until the files have been looked at.

use super::SessionDriver;
use crate::{protocol::clock::Time, proxy::control::Interest};

impl SessionDriver {
    /// Starts to hear of changes to the runtime folder and the settings. SIGIO must have a handler.
    pub fn watch_files(&mut self, now: Time) {
        self.publisher.files.watch();
        self.settings.look(now);
    }

    /// SIGIO has come: some folder that we watch has changed.
    pub fn folder_changed(&mut self, now: Time) {
        self.publisher.folder_changed(now);
        if let Some(lookout) = &mut self.settings.lookout {
            lookout.signalled(now);
        }
    }

    /// When those who wait for a look go on without it.
    pub fn waiting_ends(&self) -> Option<Time> {
        let someone_waits = !self.unclaimed.is_empty() || self.clients.any(Interest::awaits_answer);
        self.settings.lookout.as_ref()?.patience_ends().filter(|_| someone_waits)
    }

    pub(super) fn take_up_settings(&mut self, now: Time) {
        if !self.settings.update(now) {
            return;
        }
        let config = &self.settings.config;
        self.publisher.configure(config, now);
        self.scribe.settings = config.log;
        if let Some(session) = &mut self.session {
            session.set_catalog(self.settings.catalog());
            session.configure(config, now);
        }
        self.configure_status_reports();
    }
}
