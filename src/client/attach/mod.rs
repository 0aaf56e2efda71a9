//! Showing another terminal on our own, and passing our keys to it.

mod local;
mod remote;
mod showing;

use super::{fleet, own, peer::Peer};
use crate::{
    input::{Stroke, parse_keys},
    protocol::state::Terminal,
    screen::Screen,
    sys::tty,
};
use anyhow::{Result, bail};
use std::io;

const SAVE_TITLE: &str = "\x1b[22;2t";
const RESTORE_TITLE: &str = "\x1b[23;2t";

#[derive(Clone)]
pub struct DetachKey {
    pub name: String,
    stroke: Stroke,
}

impl DetachKey {
    pub const USUAL: &str = "ctrl+]";

    pub fn parse(name: &str) -> Result<Self, String> {
        match &parse_keys(name)?[..] {
            [stroke @ Stroke::Key { .. }] => Ok(Self { name: name.into(), stroke: stroke.clone() }),
            _ => Err("name one key, such as ctrl+] or f12".into()),
        }
    }
}

pub struct AttachOptions {
    pub detach_key: DetachKey,
    pub read_only: bool,
}

/// Takes over our terminal until the detach key, a signal, or the other terminal's end. `announce` is called once a
/// terminal of this machine has let us in. Another machine says that itself.
pub fn attach(peer: &Peer, options: &AttachOptions, announce: impl FnOnce()) -> Result<()> {
    showing::tell_own_terminal(peer);
    match peer.machine.on_terminal(&remote::arguments(peer, options)) {
        Some(ssh) => remote::show(peer, ssh?),
        None => {
            let attachment = local::Attachment::open(peer, options)?;
            announce();
            attachment.show()
        }
    }
}

/// The ids of the terminals in which our output appears. One of those, shown here, would show itself without end.
pub fn showing_us() -> Vec<String> {
    let all: Vec<Terminal> = fleet::here().unwrap_or_default().into_iter().map(|peer| peer.terminal).collect();
    let is_own = own::test();
    let mut found: Vec<&Terminal> = all.iter().filter(|terminal| is_own(terminal)).collect();
    let mut next = 0;
    while let Some(&shown) = found.get(next) {
        for other in &all {
            let shows_it = other.attached_to.as_ref() == Some(&shown.id) || shown.parent.as_ref() == Some(&other.id);
            if shows_it && found.iter().all(|known| known.id != other.id) {
                found.push(other);
            }
        }
        next += 1;
    }
    found.into_iter().map(|terminal| terminal.id.clone()).collect()
}

pub fn refuse_ring(peer: &Peer) -> Result<()> {
    let name = peer.label();
    if own::test()(&peer.terminal) {
        bail!("{name} is this terminal, or this one was started from it; attach from another");
    } else if showing_us().contains(&peer.terminal.id) {
        bail!("{name} shows this terminal already; detach there first");
    }
    Ok(())
}

/// Our own terminal while it shows another. It follows what that does to it, so that all can be undone.
struct Display {
    screen: Screen,
}

impl Display {
    fn new() -> io::Result<Self> {
        let size = tty::size(io::stdin());
        tty::show(SAVE_TITLE)?;
        Ok(Self { screen: Screen::new(size.ws_col, size.ws_row) })
    }

    fn show(&mut self, output: &[u8]) -> io::Result<()> {
        tty::show(output)?;
        self.screen.feed(output);
        Ok(())
    }

    fn follow_size(&mut self) {
        let size = tty::size(io::stdin());
        self.screen.resize(size.ws_col, size.ws_row);
    }

    fn undo(&mut self) {
        let _ = tty::show(self.screen.undo());
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        let _ = tty::show(RESTORE_TITLE);
    }
}
