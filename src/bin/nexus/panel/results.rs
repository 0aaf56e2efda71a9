//! What came of starting and closing. Such a terminal may have no row, so this stays in a box of its own until Esc.

use super::model::PanelModel;
use crate::{
    client::{
        close::{CloseReport, CloseResult},
        start::Started,
    },
    protocol::state::Light,
};

pub struct ResultLine {
    pub light: Light,
    pub text: String,
}

/// How a launch has ended.
pub struct StartReport {
    /// One for each terminal, or one error for them all.
    pub terminals: Vec<anyhow::Result<Started>>,
    /// What a person should know besides, such as a worktree that was kept after a failure.
    pub remarks: Vec<String>,
}

impl PanelModel {
    pub fn hear_of_start(&mut self, report: StartReport) {
        self.starts_under_way -= 1;
        let mut names = Vec::new();
        let mut has_failed = false;
        for terminal in report.terminals {
            match terminal {
                Ok(Started { peer, prompt, .. }) => {
                    if let Some(prompt) = prompt.filter(|prompt| !prompt.receipt.result.succeeded()) {
                        let (result, reason) = (prompt.receipt.result.name(), prompt.receipt.reason);
                        self.add_result(
                            Light::Red,
                            &format!("{} has started; its prompt: {result}: {reason}", peer.label()),
                        );
                    }
                    names.push(peer.label());
                }
                Err(error) => {
                    has_failed = true;
                    self.add_result(Light::Red, &format!("Not started: {error:#}"));
                }
            }
        }
        if has_failed {
            for remark in &report.remarks {
                self.add_result(Light::Yellow, remark);
            }
        }
        self.notice = (!names.is_empty()).then(|| format!("Started {}", names.join(", ")));
    }

    pub fn hear_of_close(&mut self, mut reports: Vec<CloseReport>) {
        self.closings_under_way -= 1;
        // What is left for the user to see to comes first, since the box may not hold all.
        reports.sort_by_key(|report| (report.succeeded(), !report.kept_worktree()));
        for report in reports {
            let light = match report.result {
                CloseResult::Skipped => Light::Yellow,
                _ if !report.succeeded() => Light::Red,
                _ if report.kept_worktree() => Light::Yellow,
                _ => Light::Green,
            };
            let details = report.details();
            let colon = if details.is_empty() { "" } else { ": " };
            self.add_result(light, &format!("{} {}{colon}{details}", report.label, report.result));
        }
    }

    fn add_result(&mut self, light: Light, text: &str) {
        self.results.extend(text.lines().map(|line| ResultLine { light, text: line.into() }));
    }
}
