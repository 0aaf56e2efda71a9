//! Renaming, tagging and muting.

use super::{
    action::{Job, PanelAction},
    model::PanelModel,
};
use crate::{
    client::select::Target,
    protocol::{state::check_label, wire::Label},
};

impl PanelModel {
    pub fn new_name(&self, target: &Target, text: &str) -> Result<Label, String> {
        let name = check_label(text.trim())?;
        let own = &target.peer.terminal;
        let mut others =
            self.rows.iter().map(|row| &row.peer.terminal).filter(|other| other.host == own.host && other.id != own.id);
        if others.any(|other| other.name == name) {
            return Err(format!("another terminal is named `{name}` already"));
        }
        Ok(Label { name: Some(name), ..Label::default() })
    }
}

/// The tags that all of them have. These are what the form shows, so only these can be taken away.
pub fn common_tags(targets: &[Target]) -> Vec<String> {
    let mut tags = targets.first().map(|first| first.peer.terminal.tags.clone()).unwrap_or_default();
    tags.retain(|tag| targets.iter().all(|target| target.peer.terminal.tags.contains(tag)));
    tags
}

pub fn new_tags(targets: &[Target], text: &str) -> Result<Label, String> {
    let mut add_tags = Vec::new();
    for word in text.split(|c: char| c == ',' || c.is_whitespace()).filter(|word| !word.is_empty()) {
        add_tags.push(check_label(word.trim_start_matches('@')).map_err(|problem| format!("`{word}`: {problem}"))?);
    }
    let remove_tags = common_tags(targets).into_iter().filter(|tag| !add_tags.contains(tag)).collect();
    Ok(Label { add_tags, remove_tags, ..Label::default() })
}

pub fn toggled_mute(targets: &[Target]) -> Label {
    let all_are_muted = targets.iter().all(|target| target.peer.terminal.muted);
    Label { muted: Some(!all_are_muted), ..Label::default() }
}

pub fn relabel(targets: &[Target], label: &Label) -> Vec<PanelAction> {
    targets.iter().map(|target| Job::Relabel(target.peer.clone(), label.clone()).into()).collect()
}
