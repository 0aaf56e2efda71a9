//! Clients that are attached. After its query, such a connection carries plain bytes both ways.

use super::{ControlClient, ControlClients, Interest, MAX_UNSENT};
use crate::{
    protocol::{
        state::check_size,
        wire::{Reply, ViewRequest},
    },
    screen::{Mirror, Screen},
};
use std::mem;

/// A viewer that falls this far behind skips to the present, so that it never holds the program up.
const MAX_BEHIND: usize = 256 << 10;

pub(super) struct Viewer {
    /// `None` if its terminal does not know, or has one that no terminal can be given.
    size: Option<(u16, u16)>,
    read_only: bool,
    /// The count of typings when it last typed.
    typed: u64,
    /// Whether it has had the whole screen, and all output since.
    in_step: bool,
    /// How much it may have left to take before it skips. That is more while it takes the scrollback.
    allowance: usize,
    mirror: Mirror,
}

impl Viewer {
    pub fn may_type(&self) -> bool {
        !self.read_only
    }

    /// Its size, if the program's output is for another and would garble its screen.
    fn odd_size(&self, screen: &Screen) -> Option<(u16, u16)> {
        self.size.filter(|&(cols, rows)| (cols.into(), rows.into()) != (screen.cols(), screen.height()))
    }

    /// What it must be sent now, if it has taken all that it was sent before.
    fn catch_up(&mut self, screen: &Screen) -> String {
        let output = match self.odd_size(screen) {
            Some((cols, rows)) => self.mirror.fit(screen, cols, rows),
            None if self.in_step => String::new(),
            None => self.mirror.catch_up(screen),
        };
        self.in_step = self.odd_size(screen).is_none();
        self.allowance = MAX_UNSENT.min(MAX_BEHIND + output.len());
        output
    }
}

impl ControlClient {
    pub(super) fn attach(&mut self, request: &ViewRequest) {
        self.tell(&Reply::Accepted);
        self.interest = Interest::Attached;
        // Whoever comes to type wants the terminal at their size from the start.
        self.keys.has_pressed = !request.read_only;
        self.viewer = Some(Viewer {
            size: check_size((request.cols, request.rows)).ok(),
            read_only: request.read_only,
            typed: 0,
            in_step: false,
            allowance: MAX_BEHIND,
            mirror: if request.scrollback { Mirror::with_scrollback() } else { Mirror::default() },
        });
    }
}

impl ControlClients {
    fn viewers(&self) -> impl Iterator<Item = &Viewer> {
        self.all.iter().filter(|client| !client.gone).filter_map(|client| client.viewer.as_ref())
    }

    pub fn has_viewers(&self) -> bool {
        self.viewers().next().is_some()
    }

    pub fn show_viewers(&mut self, output: &[u8]) {
        for client in &mut self.all {
            let behind = client.behind();
            if let Some(viewer) = &mut client.viewer {
                viewer.in_step &= behind < viewer.allowance;
                if viewer.in_step {
                    client.write(output);
                }
            }
        }
    }

    /// Gives the screen to viewers that are new, have skipped output or have another size. The output must be at rest.
    pub fn repaint_viewers(&mut self, screen: &Screen) {
        for client in self.all.iter_mut().filter(|client| client.behind() == 0) {
            if let Some(viewer) = &mut client.viewer {
                let output = viewer.catch_up(screen);
                client.write(output.as_bytes());
            }
        }
    }

    /// The terminal's size has changed. Viewers of any other get no more of the program's own output.
    pub fn resized(&mut self, cols: u16, rows: u16) {
        for viewer in self.all.iter_mut().filter_map(|client| client.viewer.as_mut()) {
            viewer.in_step &= viewer.size.is_none_or(|size| size == (cols, rows));
        }
    }

    pub fn window_typed(&mut self) {
        self.typings += 1;
        self.window_typed = self.typings;
    }

    pub fn window_left(&mut self) {
        self.window_typed = 0;
    }

    /// The size of whoever typed last, if that is a viewer.
    pub fn typists_size(&mut self) -> Option<(u16, u16)> {
        for client in &mut self.all {
            if let Some(viewer) = &mut client.viewer
                && mem::take(&mut client.keys.has_pressed)
            {
                self.typings += 1;
                viewer.typed = self.typings;
            }
        }
        self.viewers().filter(|viewer| viewer.typed > self.window_typed).max_by_key(|viewer| viewer.typed)?.size
    }
}
