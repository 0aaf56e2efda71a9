//! What a program has said in the Program Status Protocol (OSC 7501) since someone last looked.

#[derive(Debug, Default, PartialEq)]
pub struct StatusTraffic {
    /// How often it asked whether the terminal knows the protocol.
    pub queries: usize,
    /// The last of those ended in BEL, and not in `ESC \`.
    pub bell_terminated: bool,
    /// It asked for the device attributes, and made no query after that.
    pub fenced: bool,
    pub reported: bool,
}

impl StatusTraffic {
    pub(super) fn osc(&mut self, params: &[&[u8]], bell_terminated: bool) {
        match params {
            [b"7501", b"?"] => {
                self.queries += 1;
                self.bell_terminated = bell_terminated;
                self.fenced = false;
            }
            // That is a terminal's answer, echoed.
            [b"7501", [b'?', ..], ..] => {}
            [b"7501", _, ..] => self.reported = true,
            _ => {}
        }
    }
}
