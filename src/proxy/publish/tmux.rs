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

/// At exit, a call to tmux is looked at this often and this many times, and then taken to hang.
const FINISH_LOOK: Duration = Duration::from_millis(1);
const FINISH_LOOKS: u32 = 500;

/// What is shown of a terminal.
#[derive(Clone, PartialEq)]
pub struct Caption {
    pub title: String,
    pub state: State,
    pub program: String,
    pub name: String,
}

struct TmuxWindow {
    id: String,
    /// The user's own format, for when no pane of ours is left.
    format: String,
}

pub struct Tmux {
    pub socket: String,
    pub pane: String,
    /// The name of the user's terminal.
    tty: String,
    pub names_window: bool,
    /// The window has our format, though `names_window` may have been turned off since.
    has_named_window: bool,
    /// Known once tmux has confirmed that the pane is our terminal.
    window: Option<TmuxWindow>,
    child: Option<Child>,
}

impl Tmux {
    /// `$TMUX_PANE` is inherited by terminals that are started from a pane, so tmux is asked whether it is ours.
    pub fn find(tty: &str, names_window: bool) -> Option<Self> {
        let is_id = |pane: &String| pane.strip_prefix('%').is_some_and(|number| number.parse::<u32>().is_ok());
        let pane = env::var("TMUX_PANE").ok().filter(is_id)?;
        let socket = config::tmux_socket()?;
        let child = Some(spawn(&[
            vec!["display-message", "-p", "-t", &pane, "#{pane_tty}\n#{window_id}"],
            vec!["show-options", "-gwv", "automatic-rename-format"],
        ])?);
        Some(Self { socket, pane, tty: tty.into(), names_window, has_named_window: false, window: None, child })
    }

    /// Collects a call that has ended. Returns false if it showed that the pane is not ours.
    pub fn reap(&mut self) -> bool {
        let Some(child) = self.child.take_if(|child| !matches!(child.try_wait(), Ok(None))) else { return true };
        if self.window.is_none() {
            let mut answer = String::new();
            if let Some(mut output) = child.stdout {
                let _ = output.read_to_string(&mut answer);
            }
            if let [tty, id, format] = answer.lines().collect::<Vec<_>>()[..]
                && tty == self.tty
            {
                self.window = Some(TmuxWindow { id: id.into(), format: format.into() });
            }
        }
        self.window.is_some()
    }

    /// Returns false if an earlier call has not ended.
    pub fn show(&mut self, caption: &Caption) -> bool {
        if self.child.is_some() {
            return false;
        }
        let Some(window) = &self.window else { return false };
        let pane = self.pane.as_str();
        let values = [caption.state.name(), &caption.program, &caption.name, &caption.title].map(as_data);
        let mut commands: Vec<_> = PANE_OPTIONS
            .iter()
            .zip(&values)
            .map(|(option, value)| vec!["set-option", "-p", "-t", pane, option, value])
            .collect();
        let format = window_format(&window.format);
        // tmux works the name out anew only after output, or when this option is set.
        let refresh = format!("set-option -w -t {pane} automatic-rename on");
        let [unset_format, unset_rename] = unsetting_commands(&window.id);
        if self.names_window {
            commands.push(vec!["set-option", "-w", "-t", pane, "automatic-rename-format", &format]);
            commands.push(vec!["if-shell", "-F", "-t", pane, "#{automatic-rename}", &refresh]);
        } else if self.has_named_window {
            commands.push(unset_format.split(' ').collect());
            commands.push(vec!["if-shell", "-F", "-t", pane, "#{automatic-rename}", &unset_rename]);
        }
        self.has_named_window = self.names_window;
        self.child = spawn(&commands);
        true
    }

    /// Takes back what we set. The last wrapped pane of a window gives it its own way of naming back.
    pub fn restore(&mut self) {
        finish(self.child.take());
        let Some(TmuxWindow { id, .. }) = &self.window else { return };
        let mut commands: Vec<_> =
            PANE_OPTIONS.iter().map(|option| vec!["set-option", "-pqu", "-t", &self.pane, option]).collect();
        let [unset_format, unset_rename] = unsetting_commands(id);
        if self.names_window || self.has_named_window {
            commands.push(vec!["if-shell", "-F", "-t", id, "#{==:#{P:#{@nexus_state}},}", &unset_format]);
            commands.push(vec!["if-shell", "-F", "-t", id, "#{automatic-rename}", &unset_rename]);
        }
        finish(spawn(&commands));
    }
}

/// Those that give a window its own format back, and its own choice of whether to be renamed.
fn unsetting_commands(window_id: &str) -> [String; 2] {
    ["automatic-rename-format", "automatic-rename"].map(|option| format!("set-option -wqu -t {window_id} {option}"))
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
    for _ in 0..FINISH_LOOKS {
        if !matches!(child.try_wait(), Ok(None)) {
            break;
        }
        thread::sleep(FINISH_LOOK);
    }
    let _ = child.kill().and_then(|()| child.wait());
}
