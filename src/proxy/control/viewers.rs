//! ControlClients that are attached to a windowless terminal. After its query, such a connection carries plain bytes both ways.

use super::{ControlClients, Interest};
use crate::session::Session;

/// A viewer that falls this far behind skips to the present, so that it never holds the program up.
const MAX_BEHIND: usize = 256 << 10;
/// Ends any sequence, and undoes what the output that was skipped would have undone.
const WIPE: &str = "\x18\x1b[?1049l\x1b[?1;1000;1002;1003;1004;1006;2004;2026l\x1b[?7;25h\x1b[r\x1b[0m\x1b[H\x1b[J";

impl ControlClients {
    pub fn show_viewers(&mut self, output: &[u8]) {
        for client in &mut self.all {
            let behind = client.behind();
            if let Interest::Attached { in_step, .. } = &mut client.interest {
                *in_step &= behind < MAX_BEHIND;
                if *in_step {
                    client.write(output);
                }
            }
        }
    }

    /// Gives the whole screen to viewers that are new or have skipped output. The output must be at rest.
    pub fn repaint_viewers(&mut self, session: &Session) {
        for client in self.all.iter_mut().filter(|client| client.behind() == 0) {
            if let Interest::Attached { in_step, .. } = &mut client.interest
                && !*in_step
            {
                *in_step = true;
                client.write([WIPE, &session.repaint()].concat().as_bytes());
            }
        }
    }

    /// The size of the viewer that came last.
    pub fn viewed_size(&self) -> Option<(u16, u16)> {
        self.all.iter().rev().find_map(|client| match client.interest {
            Interest::Attached { size, .. } => Some(size),
            _ => None,
        })
    }

    pub fn take_viewers_keys(&mut self) -> Vec<u8> {
        self.all.iter_mut().flat_map(|client| std::mem::take(&mut client.keys)).collect()
    }
}
