//! The ssh process, kept away from the user's terminal and never left behind.

use crate::sys::signals;
use nix::{
    sys::signal::{Signal, killpg},
    unistd::Pid,
};
use std::{
    io,
    process::{Child, Command, Stdio},
};

/// Ends the process group `$1` when standard input closes, which it does however we end.
const GUARD: &str = r#"read -r line; kill -s TERM -- "-$1""#;

pub struct SshProcess {
    pub child: Child,
    /// Neither Ctrl-C nor a hang-up reaches ssh, and it does not notice that we have gone while a host is silent.
    /// `None` once it has been ended.
    guard: Option<Child>,
}

impl SshProcess {
    /// With no terminal and no dialog program, nothing that ssh starts can ask a question or take a key.
    pub fn spawn(command: &mut Command) -> io::Result<Self> {
        command.env("SSH_ASKPASS_REQUIRE", "never").stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        signals::leave_terminal(command);
        let mut child = command.spawn()?;

        let mut guard = Command::new("/bin/sh");
        guard.args(["-c", GUARD, "nexus-ssh-guard", &child.id().to_string()]);
        signals::leave_terminal(guard.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()));
        match guard.spawn() {
            Ok(guard) => Ok(Self { child, guard: Some(guard) }),
            Err(error) => {
                let _ = child.kill().and_then(|()| child.wait());
                Err(error)
            }
        }
    }

    /// Ends ssh and what it has started, such as the ssh to a jump host.
    pub fn end(&mut self) {
        let Some(mut guard) = self.guard.take() else { return };
        let _ = killpg(Pid::from_raw(self.child.id() as i32), Signal::SIGTERM);
        let _ = guard.kill().and_then(|()| guard.wait());
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
