use super::{World, until_equal};

/// A private tmux server with the default configuration. The world's `TMUX_TMPDIR` keeps it apart from any other.
pub struct Tmux<'a>(pub &'a World);

impl<'a> Tmux<'a> {
    pub const NEW_SESSION: [&'static str; 4] = ["-u", "-f", "/dev/null", "new-session"];

    pub fn start(world: &'a World, args: &[&str]) -> Self {
        let tmux = Self(world);
        tmux.run(&[&Self::NEW_SESSION[..], &["-d"], args].concat());
        tmux
    }

    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        self.0.run("tmux", args).exits(0).out.trim_end().into()
    }

    pub fn types(&self, pane: &str, line: &str) {
        self.run(&["send-keys", "-t", pane, line, "Enter"]);
    }

    /// Waits until a format has this value in a pane.
    #[track_caller]
    pub fn until(&self, pane: &str, format: &str, wanted: &str) {
        until_equal(|| self.run(&["-u", "display-message", "-p", "-t", pane, format]), wanted);
    }
}

impl Drop for Tmux<'_> {
    fn drop(&mut self) {
        self.0.run("tmux", &["kill-server"]);
    }
}
