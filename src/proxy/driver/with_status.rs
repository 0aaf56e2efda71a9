//! Lets the session speak the status protocol with the window and the program.

use super::SessionDriver;
use crate::{config::StatusReports, protocol::clock::Time, proxy::relay::Relay};
use std::env;

/// VTE, the library of GNOME's terminals, prints an OSC that it does not know before this version.
const FIRST_QUIET_VTE: u32 = 5400;

impl SessionDriver {
    pub(super) fn configure_status_reports(&mut self) {
        let setting = match self.settings.config.report.status {
            _ if self.publisher.terminal.windowless => StatusReports::Off,
            StatusReports::Auto if window_may_print_query() => StatusReports::Off,
            setting => setting,
        };
        if let Some(session) = &mut self.session {
            session.set_status_reports(setting);
        }
    }

    /// Returns whether [`Self::answer_status_query`] must come before the keys that are left.
    pub fn sift_keys(&mut self, keys: &mut Vec<u8>, now: Time) -> bool {
        self.session.as_mut().is_some_and(|session| session.sift_keys(keys, now))
    }

    pub fn sifted_keys_due(&self) -> Option<Time> {
        self.session.as_ref()?.sifted_keys_due()
    }

    pub fn status_unanswered_since(&self) -> Option<Time> {
        self.session.as_ref()?.status_unanswered_since()
    }

    /// Like [`Self::judge`], it goes by the last probe.
    pub fn answer_status_query(&mut self, relay: &mut Relay, now: Time) {
        if let Some(session) = &mut self.session {
            let effects = session.answer_status_query(&self.prober.kernel.probe, now);
            self.carry_out(effects, relay, now);
        }
    }
}

fn window_may_print_query() -> bool {
    let vte = env::var("VTE_VERSION").ok().and_then(|version| version.parse::<u32>().ok());
    let term = env::var("TERM").unwrap_or_default();
    matches!(term.as_str(), "" | "dumb" | "emacs") || vte.is_some_and(|version| version < FIRST_QUIET_VTE)
}
