//! Our options for the ssh that reaches a jump host.
//!
//! OpenSSH turns `ProxyJump` into a `ProxyCommand`, which gets none of its `-o` options, and runs that as
//! `$SHELL -c "exec ssh …"`. So we stand in as its `$SHELL`, add the options, and hand over to the real one.

use crate::{protocol::text::file_name, sys};
use std::{
    env,
    ffi::OsString,
    io::{self, Write},
    os::unix::process::CommandExt,
    process::{self, Command},
};

/// For every hop. Nobody can answer a question. A master connection of ours would take the user's own sessions with it
/// when it ends; one that is open already is still used.
pub const OPTIONS: [&str; 2] = ["BatchMode=yes", "ControlMaster=no"];
/// Holds the real shell while we stand in for it.
const REAL_SHELL: &str = "NEXUS_SSH_SHELL";
const CANNOT_RUN: i32 = 126;

/// Has this ssh run its helper commands through us.
pub fn stand_in_for_shell(ssh: &mut Command) {
    // nexus may have been uninstalled since it started.
    let Some(own) = sys::own_program().ok().filter(|own| own.is_file()) else { return };
    let real = [REAL_SHELL, "SHELL"].into_iter().filter_map(env::var_os).find(|shell| !shell.is_empty());
    ssh.env("SHELL", own).env(REAL_SHELL, real.unwrap_or("/bin/sh".into()));
}

/// Does not return if ssh has started us as its shell.
pub fn become_shell_if_asked() {
    let Some(shell) = env::var_os(REAL_SHELL) else { return };
    let arguments: Vec<OsString> = env::args_os().skip(1).collect();
    let [flag, script] = &arguments[..] else { return };
    if flag != "-c" {
        return;
    }
    let mut command = Command::new(&shell);
    match script.to_str().and_then(with_options) {
        // That ssh may have a jump host of its own, so we go on standing in.
        Some(script) => command.arg("-c").arg(script),
        None => command.arg("-c").arg(script).env("SHELL", &shell).env_remove(REAL_SHELL),
    };
    let error = command.exec();
    let _ = writeln!(io::stderr(), "cannot run {}: {error}", shell.display());
    process::exit(CANNOT_RUN);
}

/// `None` if the script does not run ssh. The first value of an option is the one that counts.
fn with_options(script: &str) -> Option<String> {
    let (program, arguments) = script.strip_prefix("exec ")?.trim_start().split_once(' ')?;
    if file_name(program) != "ssh" {
        return None;
    }
    Some(format!("exec {program} -o {} {arguments}", OPTIONS.join(" -o ")))
}

#[cfg(test)]
mod tests {
    use super::with_options;

    #[test]
    fn only_ssh_gets_the_options() {
        assert_eq!(
            with_options("exec /usr/bin/ssh -W '[far]:22' gate").unwrap(),
            "exec /usr/bin/ssh -o BatchMode=yes -o ControlMaster=no -W '[far]:22' gate"
        );
        for other in ["exec nc far 22", "exec cloudflared access ssh --hostname far", "ssh -O check gate"] {
            assert_eq!(with_options(other), None);
        }
    }
}
