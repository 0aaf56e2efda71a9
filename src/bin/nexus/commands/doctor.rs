//! `nexus doctor`.

use super::{exit::Exit, init, print};
use crate::{
    client::{self, fleet, peer::Peer},
    config::{self, Config},
    internals::{self, Flavour, RuntimeFolderError, TerminalFiles, proxy_args, real_shell},
    protocol::{state::State, text::printable},
};
use std::{fs, io, process::Command};

/// The first release that can pick a window's name from its panes' options.
const OLDEST_TMUX: (u32, u32) = (3, 2);

enum Check {
    Fine(String),
    /// Not broken, but less than it could be.
    Advice(String),
    Problem(String),
}

pub fn run() -> Exit {
    let (config, problems) = Config::load();
    let path = config::path()
        .filter(|path| path.exists())
        .map_or("no file; the defaults apply".into(), |path| path.display().to_string());
    let checks = [
        ("config", problems_or(problems, path)),
        ("profiles", problems_or(client::catalog().problems, "all can be read".into())),
        ("runtime", vec![runtime()]),
        ("shell", shell(&config)),
        ("terminals", terminals()),
        ("tmux", tmux(&config)),
        ("tasks", vec![tasks()]),
        ("assistant", vec![assistant(&config)]),
    ];
    let mut exit = Exit::Done;
    for (topic, checks) in checks {
        for check in checks {
            let (sign, text) = match check {
                Check::Fine(text) => ('✓', text),
                Check::Advice(text) => ('!', text),
                Check::Problem(text) => {
                    exit = Exit::Nothing;
                    ('✗', text)
                }
            };
            print::line(format_args!("{sign} {topic:<10} {}", printable(&text)));
        }
    }
    exit
}

fn problems_or(problems: Vec<String>, fine: String) -> Vec<Check> {
    if problems.is_empty() { vec![Check::Fine(fine)] } else { problems.into_iter().map(Check::Problem).collect() }
}

/// Does what a new terminal would.
fn runtime() -> Check {
    match TerminalFiles::create(&format!("doctor-{}", std::process::id()), "") {
        Ok(mut files) => {
            files.remove();
            Check::Fine(format!("{} is private and writable", files.folder.parent().unwrap_or(&files.folder).display()))
        }
        Err(error) if lacks_remedy(&error) => {
            Check::Problem(format!("{error}; make room there, or set NEXUS_RUNTIME_DIR to a private folder"))
        }
        Err(error) => Check::Problem(error.to_string()),
    }
}

/// An error from the system comes with no remedy; our own do.
fn lacks_remedy(error: &io::Error) -> bool {
    matches!(error.get_ref().and_then(|cause| cause.downcast_ref()), Some(RuntimeFolderError::Unusable { .. }))
}

fn shell(config: &Config) -> Vec<Check> {
    let mut checks = Vec::new();
    let args = proxy_args::ShellArgs::default();
    let missing = |problem| checks.push(Check::Problem(format!("{problem}. Correct shell.command or $SHELL")));
    let Some(shell) = real_shell::candidates(&args, config, missing).next() else { return checks };
    let Some(proxy) = init::proxy_path() else {
        return vec![Check::Problem("nexus-shell is not installed beside nexus or on PATH".into())];
    };
    let Some(flavour) = Flavour::of(&shell.path) else {
        checks.push(Check::Advice(format!(
            "{} gets no hooks, so exit codes are not known; bash, zsh and fish do",
            shell.path
        )));
        return checks;
    };
    let name = format!("{flavour:?}").to_lowercase();
    let rc = init::rc_file(flavour);
    let folder =
        config::env_path("ZDOTDIR").filter(|_| flavour == Flavour::Zsh).or_else(config::home).unwrap_or_default();
    let text = fs::read_to_string(folder.join(rc)).unwrap_or_default();
    let has = |words: &str| text.lines().any(|line| !line.trim_start().starts_with('#') && line.contains(words));
    let is_login_shell = internals::passwd_shell().is_some_and(|path| path.ends_with("/nexus-shell"));
    checks.push(if has(&flavour.init_line(&proxy.to_string_lossy())) || has("nexus init") {
        Check::Fine(format!("{}, with the init line in {rc}", shell.path))
    } else if has("NEXUS_HOOKS") {
        Check::Advice(format!(
            "the init line in {rc} is from another version or installation; replace it with that from `nexus init {name}`"
        ))
    } else if has("exec nexus-shell") {
        Check::Problem(format!(
            "{rc} runs nexus-shell without its guard; replace that with the line from `nexus init {name}`"
        ))
    } else {
        let gain = if is_login_shell {
            "nested shells and tmux panes are not covered"
        } else {
            "new terminals are not wrapped"
        };
        Check::Advice(format!("{gain}; put the line from `nexus init {name}` at the top of {rc}"))
    });
    checks
}

fn terminals() -> Vec<Check> {
    let peers = fleet::here().unwrap_or_default();
    let mut checks = vec![Check::Fine(format!("{} open", peers.len()))];
    checks.extend(client::in_parallel(&peers, |_, peer| trouble_with(peer)).into_iter().flatten());
    checks
}

fn trouble_with(peer: &Peer) -> Option<Check> {
    let terminal = match peer.fresh() {
        Ok(peer) => peer.terminal,
        Err(error) => return Some(Check::Problem(error.to_string())),
    };
    let name = &terminal.name;
    let shell = &terminal.status.program;
    if terminal.status.state != State::Idle || terminal.status.hooked || Flavour::of(shell).is_none() {
        return None;
    }
    Some(Check::Advice(format!(
        "{name}: {shell} has lost its hooks; the line from `nexus init {shell}` gives nested shells theirs"
    )))
}

fn tasks() -> Check {
    match client::tasks::list() {
        Ok(all) => Check::Fine(format!("{} unfinished", all.iter().filter(|task| !task.has_ended()).count())),
        Err(error) => Check::Problem(error.to_string()),
    }
}

fn assistant(config: &Config) -> Check {
    let describe = |it: &config::Assistant| format!("{} at {}; `nexus ask hello` tries it", it.model, it.base_url.0);
    Check::Fine(config.assistant.as_ref().map_or("off; nothing is sent to a model".into(), describe))
}

fn tmux(config: &Config) -> Vec<Check> {
    let ask = |args: &[&str]| {
        Command::new("tmux").args(args).output().ok().map(|out| String::from_utf8_lossy(&out.stdout).trim().to_string())
    };
    let Some(version) = ask(&["-V"]) else { return vec![Check::Fine("not installed; nexus does not need it".into())] };
    let mut numbers = version.split(|c: char| !c.is_ascii_digit()).filter_map(|number| number.parse().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|found| found < OLDEST_TMUX) {
        return vec![Check::Advice(format!("{version} cannot show states in window names; upgrade to 3.2 or later"))];
    }
    let inside = std::env::var_os("TMUX").is_some() && config.title.tmux;
    if inside && ask(&["display-message", "-p", "#{automatic-rename}"]).as_deref() == Some("0") {
        return vec![Check::Advice(
            "this window has a fixed name, which nexus keeps; `tmux set -w automatic-rename on` shows states".into(),
        )];
    }
    vec![Check::Fine(version)]
}
