//! Attaching on another machine: ssh runs `nexus attach` there. Its output passes through us, so that our terminal can
//! be put in order when the connection is lost.

use super::{AttachOptions, Display};
use crate::{
    client::peer::Peer,
    sys::{
        self, Wait,
        signals::{self, Signals},
    },
};
use anyhow::{Context, Result, bail};
use nix::{
    sys::{
        signal::{
            Signal::{SIGCHLD, SIGHUP, SIGINT, SIGTERM, SIGWINCH},
            kill,
        },
        termios::{self, FlushArg, SetArg},
    },
    unistd::Pid,
};
use std::{
    io::{self, Read},
    os::fd::AsFd,
    process::{Child, Command, Stdio},
};

/// The exit code of a `nexus attach` that has failed, and has said why.
const REFUSED: i32 = 1;

pub fn arguments(peer: &Peer, options: &AttachOptions) -> Vec<String> {
    let mut arguments = vec!["attach", &peer.terminal.id, "--detach-key", &options.detach_key.name];
    arguments.extend(options.read_only.then_some("--read-only"));
    arguments.into_iter().map(String::from).collect()
}

pub fn show(peer: &Peer, mut ssh: Command) -> Result<()> {
    let flags = termios::tcgetattr(io::stdin())?;
    let signals = Signals::catch(&[SIGCHLD, SIGWINCH, SIGHUP, SIGINT, SIGTERM])?;
    let mut display = Display::new()?;
    signals::end_with_us(&mut ssh);
    let mut ssh = ssh.stdout(Stdio::piped()).spawn().context("cannot run ssh; check remote.ssh in the config")?;
    if !matches!(relay(&mut ssh, signals, &mut display), Ok(true)) {
        let _ = kill(Pid::from_raw(ssh.id() as i32), SIGTERM);
    }
    let status = ssh.wait()?;
    let _ = termios::tcsetattr(io::stdin(), SetArg::TCSANOW, &flags);
    match status.code() {
        Some(0) => Ok(()),
        Some(REFUSED) => bail!("cannot attach to {}", peer.label()),
        _ => {
            display.undo();
            // What was typed for the other terminal must not reach our own shell.
            let _ = termios::tcflush(io::stdin(), FlushArg::TCIFLUSH);
            bail!("the connection to {} was lost; attach again to go on", peer.label())
        }
    }
}

/// Returns whether ssh has ended by itself.
fn relay(ssh: &mut Child, mut signals: Signals, display: &mut Display) -> Result<bool> {
    let mut output = ssh.stdout.take().context("ssh has no output")?;
    let mut buffer = vec![0; 64 << 10];
    loop {
        // A master connection can keep the pipe open after our ssh has ended.
        if ssh.try_wait()?.is_some() && !sys::tty::is_readable(&output) {
            return Ok(true);
        }
        let mut waits = [signals.as_fd(), output.as_fd()].map(Wait::readable);
        sys::wait(&mut waits, None)?;
        let [signalled, printed] = waits.map(|wait| wait.read);
        if printed {
            let Ok(count @ 1..) = output.read(&mut buffer) else { return Ok(true) };
            display.show(&buffer[..count])?;
        }
        for signal in if signalled { signals.take() } else { Vec::new() } {
            match signal {
                SIGCHLD => {}
                SIGWINCH => display.follow_size(),
                _ => return Ok(false),
            }
        }
    }
}
