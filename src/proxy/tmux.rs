//! Keeps tmux's pane options and window name current, without ever waiting for tmux while the shell lives.
//!
//! The name comes from the window's `automatic-rename-format`. tmux itself then keeps a name that the user has
//! chosen, and can pick the most urgent of the window's panes.

use crate::{
    config,
    protocol::{state::State, text::printable},
};
use std::{
    env,
    io::Read,
    os::unix::process::CommandExt,
    process::{Child, Command, Stdio},
    thread,
    time::Duration,
};

/// Ends each candidate for the window's name.
const SEPARATOR: &str = "@@";
const PANE_OPTIONS: [&str; 4] = ["@nexus_state", "@nexus_program", "@nexus_name", "@nexus_title"];

#[derive(Clone, PartialEq)]
pub struct Shown {
    pub title: String,
    pub state: State,
    pub program: String,
    pub name: String,
}

struct Window {
    id: String,
    /// The user's own format, for when no pane of ours is left.
    format: String,
}

pub struct Tmux {
    socket: String,
    pane: String,
    outer: String,
    names_window: bool,
    /// Known once tmux has confirmed that the pane is our terminal.
    window: Option<Window>,
    child: Option<Child>,
}

impl Tmux {
    /// `$TMUX_PANE` is inherited by terminals that are started from a pane, so tmux is asked whether it is ours.
    pub fn find(outer: &str, names_window: bool) -> Option<Self> {
        let is_id = |pane: &String| pane.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
        let pane = env::var("TMUX_PANE").ok().filter(is_id)?;
        let socket = config::tmux_socket()?;
        let child = Some(spawn(&[
            vec!["display-message", "-p", "-t", &pane, "#{pane_tty}\n#{window_id}"],
            vec!["show-options", "-gwv", "automatic-rename-format"],
        ])?);
        Some(Self { socket, pane, outer: outer.into(), names_window, window: None, child })
    }

    pub fn pane(&self) -> (String, String) {
        (self.socket.clone(), self.pane.clone())
    }

    /// Collects a call that has ended. Returns false if it showed that the pane is not ours.
    pub fn reap(&mut self) -> bool {
        let Some(child) = self.child.take_if(|child| !matches!(child.try_wait(), Ok(None))) else { return true };
        if self.window.is_none() {
            let mut answer = String::new();
            let _ = child.stdout.map(|mut output| output.read_to_string(&mut answer));
            if let [tty, id, format] = answer.lines().collect::<Vec<_>>()[..]
                && tty == self.outer
            {
                self.window = Some(Window { id: id.into(), format: format.into() });
            }
        }
        self.window.is_some()
    }

    /// Returns false if an earlier call has not ended.
    pub fn show(&mut self, shown: &Shown) -> bool {
        let Some(window) = self.window.as_ref().filter(|_| self.child.is_none()) else { return false };
        let pane = self.pane.as_str();
        let values = [shown.state.name(), &shown.program, &shown.name, &shown.title].map(as_data);
        let mut commands: Vec<_> = PANE_OPTIONS
            .iter()
            .zip(&values)
            .map(|(option, value)| vec!["set-option", "-p", "-t", pane, option, value])
            .collect();
        // tmux works the name out anew only after output, or when this option is set.
        let (format, refresh) = (window_format(&window.format), format!("set-option -w -t {pane} automatic-rename on"));
        if self.names_window {
            commands.push(vec!["set-option", "-w", "-t", pane, "automatic-rename-format", &format]);
            commands.push(vec!["if-shell", "-F", "-t", pane, "#{automatic-rename}", &refresh]);
        }
        self.child = spawn(&commands);
        true
    }

    /// Takes back what we set. The last wrapped pane of a window gives it its own way of naming back.
    pub fn restore(&mut self) {
        finish(self.child.take());
        let Some(Window { id, .. }) = &self.window else { return };
        let mut commands: Vec<_> =
            PANE_OPTIONS.iter().map(|option| vec!["set-option", "-pqu", "-t", &self.pane, option]).collect();
        let [format, rename] =
            ["automatic-rename-format", "automatic-rename"].map(|option| format!("set-option -wqu -t {id} {option}"));
        if self.names_window {
            commands.push(vec!["if-shell", "-F", "-t", id, "#{==:#{P:#{@nexus_state}},}", &format]);
            commands.push(vec!["if-shell", "-F", "-t", id, "#{automatic-rename}", &rename]);
        }
        finish(spawn(&commands));
    }
}

/// Lists the panes' titles by urgency, the active pane first among equals, and keeps the first.
fn window_format(fallback: &str) -> String {
    let candidates = ["blocked", "thinking", "running", "waiting", "idle"].map(|state| {
        let title = format!("#{{?#{{==:#{{@nexus_state}},{state}}},#{{@nexus_title}}{SEPARATOR},}}");
        format!("{title}#{{P:{title}}}")
    });
    format!("#{{s/{SEPARATOR}.*//:{}{fallback}}}", candidates.concat())
}

/// `#` would start a format or a style, and a final `;` another command.
fn as_data(text: &str) -> String {
    printable(text).replace('#', "♯").replace(SEPARATOR, "@").trim_end_matches([';', '@']).into()
}

fn spawn(commands: &[Vec<&str>]) -> Option<Child> {
    let mut tmux = Command::new("tmux");
    tmux.arg("-u").args(commands.join(&";")).process_group(0);
    tmux.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn().ok()
}

/// Waits for a call, but not for a tmux that hangs.
fn finish(child: Option<Child>) {
    let Some(mut child) = child else { return };
    for _ in (0..500).take_while(|_| matches!(child.try_wait(), Ok(None))) {
        thread::sleep(Duration::from_millis(1));
    }
    let _ = child.kill().and_then(|()| child.wait());
}
