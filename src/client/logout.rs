//! Whether systemd ends a kept terminal when its user logs out.

use crate::{protocol::state::Terminal, sys};
use std::{collections::BTreeMap, fs, path::Path};

/// Where logind's settings are. A later folder overrules an earlier one.
const SETTINGS: [&str; 3] = ["/usr/lib/systemd", "/run/systemd", "/etc/systemd"];

#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
pub enum LogoutRisk {
    /// It runs below the user's service manager, as the terminals of a desktop do.
    #[error("systemd will end it at your last logout; run `loginctl enable-linger` to prevent that")]
    ManagerStops,
    #[error(
        "systemd will end it when this login ends (KillUserProcesses); run `loginctl enable-linger`, \
         and open such terminals with `systemd-run --user --scope nexus-shell --keep`"
    )]
    SessionIsKilled,
}

pub fn risk(terminal: &Terminal) -> Option<LogoutRisk> {
    let cgroup = fs::read_to_string(format!("/proc/{}/cgroup", terminal.pid)).ok()?;
    let user = sys::name_service::user_name()?;
    let lingers = Path::new("/var/lib/systemd/linger").join(user).exists();
    judge(&cgroup, lingers, kills_sessions_of(user, &logind_settings()))
}

fn judge(cgroup: &str, lingers: bool, kills_sessions: bool) -> Option<LogoutRisk> {
    if cgroup.contains("/user@") {
        (!lingers).then_some(LogoutRisk::ManagerStops)
    } else {
        (kills_sessions && cgroup.contains("/session-")).then_some(LogoutRisk::SessionIsKilled)
    }
}

/// All its files, in the order in which they apply.
fn logind_settings() -> String {
    let main = SETTINGS.iter().rev().map(|folder| Path::new(folder).join("logind.conf")).find(|file| file.exists());
    let additions =
        SETTINGS.iter().flat_map(|folder| fs::read_dir(format!("{folder}/logind.conf.d"))).flatten().flatten();
    let by_name: BTreeMap<_, _> = additions.map(|entry| (entry.file_name(), entry.path())).collect();
    let files = main.into_iter().chain(by_name.into_values().filter(|file| file.extension() == Some("conf".as_ref())));
    files.flat_map(fs::read_to_string).collect::<Vec<_>>().join("\n")
}

fn kills_sessions_of(user: &str, settings: &str) -> bool {
    let value = |key: &str| {
        let mut pairs = settings.lines().rev().filter_map(|line| line.split_once('='));
        pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
    };
    let lists_user = |users: &str| users.split_whitespace().any(|listed| listed == user);
    if lists_user(value("KillExcludeUsers").unwrap_or("root")) {
        return false;
    }
    if let Some(only) = value("KillOnlyUsers").filter(|users| !users.is_empty()) {
        return lists_user(only);
    }
    // Distributions differ in the default, which their file shows in a comment.
    matches!(value("KillUserProcesses").or(value("#KillUserProcesses")), Some("yes" | "true" | "on" | "1"))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lingering_saves_a_desktops_terminal_but_not_a_session_that_is_killed() {
        let desktop = "0::/user.slice/user-1000.slice/user@1000.service/app.slice/vte-spawn-1.scope";
        let ssh = "0::/user.slice/user-1000.slice/session-4.scope";
        assert_eq!(judge(desktop, false, false), Some(LogoutRisk::ManagerStops));
        assert_eq!(judge(ssh, true, true), Some(LogoutRisk::SessionIsKilled));
        assert_eq!([judge(desktop, true, true), judge(ssh, false, false), judge("0::/", false, true)], [None; 3]);
    }

    #[test]
    fn the_last_setting_counts() {
        for (settings, kills) in [
            ("", false),
            ("#KillUserProcesses=yes", true),
            ("KillUserProcesses=yes\n#KillUserProcesses=no", true),
            ("KillUserProcesses=yes\nKillUserProcesses = no", false),
            ("KillUserProcesses=yes\nKillExcludeUsers=root me", false),
            ("KillOnlyUsers=me", true),
        ] {
            assert_eq!(kills_sessions_of("me", settings), kills, "{settings}");
        }
    }
}
