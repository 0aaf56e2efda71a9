//! `nexus doctor`.

use super::{
    exit::Exit,
    init, print,
    setup::{
        files,
        places::{Places, shell_name},
        shell::Wrapping,
    },
};
use crate::{
    client::{self, fleet, log::Health, logout, peer::Peer},
    config::{self, Config, ConfigFile, KeepPolicy},
    internals::{self, Flavour, RuntimeFolderError, TerminalFiles, proxy_args, real_shell},
    protocol::{
        state::State,
        text::{printable, shell_quote},
    },
};
use nix::unistd::geteuid;
use std::{
    fs, io,
    os::unix::fs::MetadataExt,
    path::{Path, PathBuf},
    process::Command,
};

/// The first release that can pick a window's name from its panes' options.
const OLDEST_TMUX: (u32, u32) = (3, 2);

enum Check {
    Fine(String),
    /// Not broken, but less than it could be.
    Advice(String),
    Problem(String),
}

pub fn run() -> Exit {
    let (config, _) = Config::load();
    let health = config.log.enabled.then(client::log::health);
    // Each further look at that folder would hang too.
    let state_answers = !health.as_ref().is_some_and(|health| health.hangs);
    let checks = [
        ("config", config_file(&config)),
        ("profiles", problems_or(client::catalog().problems, "all can be read".into())),
        ("runtime", vec![runtime()]),
        ("state", if state_answers { state_folder().into_iter().collect() } else { Vec::new() }),
        ("log", health.map_or(vec![Check::Fine("off".into())], log)),
        ("shell", shell(&config)),
        ("terminals", terminals()),
        ("kept", kept(&config)),
        ("tmux", tmux(&config)),
        ("tasks", if state_answers { vec![tasks()] } else { Vec::new() }),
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

fn config_file(config: &Config) -> Vec<Check> {
    let Some(path) = config::path().filter(|_| config.file != ConfigFile::Missing) else {
        return vec![Check::Fine("no file; the defaults apply".into())];
    };
    let mut checks = problems_or([&config.problems[..], &config.title.problems()].concat(), path.display().to_string());
    if config.file.parse(&path).is_err() {
        checks.push(Check::Advice("terminals that were open before the mistake keep their last good settings".into()));
    }
    checks
}

/// Under `sudo -E`, an older release made root's files in the user's home. `None` if there are none.
fn state_folder() -> Option<Check> {
    let (folder, home, uid) = (config::state_folder()?, config::home(), geteuid().as_raw());
    let owner = |path: &Path| fs::metadata(path).ok().map(|found| found.uid());
    let suspects: Vec<PathBuf> = match owner(&folder) {
        Some(owner) if owner == uid => fs::read_dir(&folder).ok()?.flatten().map(|entry| entry.path()).collect(),
        _ => {
            let is_below_home = |path: &Path| home.as_ref().is_some_and(|home| path.starts_with(home) && path != home);
            folder.ancestors().filter(|path| *path == folder || is_below_home(path)).map(Into::into).collect()
        }
    };
    // Of the ancestors, the last is the outermost.
    let foreign = suspects.iter().rfind(|path| owner(path).is_some_and(|owner| owner != uid))?;
    let whole = shell_quote(&if foreign.starts_with(&folder) { &folder } else { foreign }.to_string_lossy());
    Some(Check::Problem(format!(
        "{} belongs to another user. If sudo left it, run `sudo chown -R {uid} {whole}`; \
         or set NEXUS_STATE_DIR to a folder of your own",
        foreign.display()
    )))
}

fn log(health: Health) -> Vec<Check> {
    let folder = match health.folder {
        Ok((path, size)) => {
            Check::Fine(format!("{} is private and writable, and holds {:.1} MB", path.display(), size as f64 / 1e6))
        }
        Err(error) => Check::Problem(format!("{error:#}")),
    };
    [folder].into_iter().chain(health.losses.map(Check::Advice)).collect()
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
    match Places::find() {
        Ok(places) => checks.extend(start_up_files(&shell.path, flavour, &proxy.to_string_lossy(), &places)),
        Err(error) => checks.push(Check::Problem(error.to_string())),
    }
    checks
}

fn start_up_files(shell: &str, flavour: Flavour, proxy: &str, places: &Places) -> Vec<Check> {
    let (name, rc_file, script) = (shell_name(flavour), places.rc_file(flavour), places.script(flavour));
    let rc = files::shown(&rc_file);
    let is_login_shell = internals::passwd_shell().is_some_and(|path| path.ends_with("/nexus-shell"));
    let mut checks = vec![match Wrapping::of(&files::text_of(&rc_file), flavour, proxy) {
        Wrapping::Block if Wrapping::of(&files::text_of(&script), flavour, proxy) == Wrapping::Line => {
            Check::Fine(format!("{shell}, with the block from `nexus setup` in {rc}"))
        }
        Wrapping::Block => Check::Advice(format!(
            "the block in {rc} reads {}, which is missing or from another installation; run `nexus setup`",
            files::shown(&script)
        )),
        Wrapping::Line => Check::Fine(format!("{shell}, with the init line in {rc}")),
        Wrapping::OutdatedLine => Check::Advice(format!(
            "the init line in {rc} is from another version or installation; remove it and run `nexus setup`"
        )),
        Wrapping::Unguarded => {
            Check::Problem(format!("{rc} runs nexus-shell without its guard; remove that line and run `nexus setup`"))
        }
        Wrapping::Nothing => {
            let loss = if is_login_shell {
                "nested shells and tmux panes are not covered"
            } else {
                "new terminals are not wrapped"
            };
            Check::Advice(format!(
                "{loss}; run `nexus setup`, or put the line from `nexus init {name}` at the top of {rc}"
            ))
        }
    }];
    if !is_login_shell {
        checks.extend(init::advice_for_logins(flavour, places).map(Check::Advice));
    }
    checks
}

fn terminals() -> Vec<Check> {
    let peers = fleet::here().unwrap_or_default();
    let mut checks = vec![Check::Fine(format!("{} open", peers.len()))];
    checks.extend(client::in_parallel(&peers, |_, peer| trouble_with(peer)).into_iter().flatten());
    checks
}

/// Nothing if no terminal is kept, or will be.
fn kept(config: &Config) -> Vec<Check> {
    let terminals: Vec<_> = fleet::here().unwrap_or_default().into_iter().map(|peer| peer.terminal).collect();
    let mut checks = Vec::new();
    for terminal in &terminals {
        let name = &terminal.name;
        if terminal.keep && terminal.windowless {
            let program = &terminal.status.program;
            checks.push(Check::Fine(format!(
                "{name} runs {program} with no window; `nexus attach {name}` shows it, and `nexus kill {name}` ends it"
            )));
        } else if terminal.keep {
            checks.push(Check::Fine(format!("{name} will outlive its window")));
        }
        if (terminal.keep || terminal.windowless || config.shell.keep != KeepPolicy::Never)
            && let Some(risk) = logout::risk(terminal)
        {
            checks.push(Check::Advice(format!("{name}: {risk}")));
        }
    }
    checks
}

fn trouble_with(peer: &Peer) -> Option<Check> {
    let answer = if peer.terminal.reloads_settings() { peer.reload() } else { peer.fresh() };
    let terminal = match answer {
        Ok(peer) => peer.terminal,
        Err(error) => return Some(Check::Problem(error.to_string())),
    };
    let name = &terminal.name;
    if !terminal.reloads_settings() {
        return Some(Check::Advice(format!(
            "{name} runs an older nexus, which keeps the config that it started with; open a new terminal"
        )));
    }
    if terminal.status.rules_outdated {
        let program = &terminal.status.program;
        return Some(Check::Problem(format!(
            "{name}: the profile of {program} does not match its input box, which may have been restyled; \
             while that box is empty, run `nexus learn {name}`"
        )));
    }
    if !terminal.writes_log() {
        return Some(Check::Advice(format!("{name} runs an older nexus, which writes no log; open a new terminal")));
    }
    let shell = &terminal.status.program;
    if terminal.status.state != State::Idle || terminal.status.hooked || Flavour::of(shell).is_none() {
        return None;
    }
    Some(Check::Advice(format!(
        "{name}: {shell} has lost its hooks; after `nexus setup {shell}`, nested shells get theirs"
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
