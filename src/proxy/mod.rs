//! `nexus-shell`: the synchronous proxy around the user's shell. It moves bytes and decides nothing.

mod alerter;
pub mod args;
mod assistant;
pub mod chat;
mod control;
pub mod ghost;
mod inbox;
mod prober;
mod queries;
pub mod real_shell;
mod relay;
mod run;
mod station;
mod titles;
mod tmux;
mod viewers;
pub mod windowless;

pub use run::End;

use crate::{
    config::{self, Config},
    detect::{Catalog, Root},
    hooks::{Flavour, Launch, Startup, var},
    protocol::{VERSION, state::Terminal},
    registry::{self, Home},
    session::Session,
    sys::{
        self, signals,
        tty::{self, Pty},
    },
};
use args::Args;
use nix::{
    sys::{signal, termios},
    unistd::{self, Pid},
};
use real_shell::{RealShell, warn};
use relay::Relay;
use station::Station;
use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal, Write},
    path::PathBuf,
    process::{self, Command},
};
use uuid::Uuid;

/// A shell without hooks never says that its start-up is over, so it may nest this deep before that counts as a loop.
const MAX_NESTED_STARTS: u32 = 3;

pub fn shell_main(args: Vec<OsString>) -> i32 {
    let mut args = Args::parse(args);
    if let Some(text) = &args.print {
        return i32::from(writeln!(io::stdout(), "{text}").is_err());
    }
    let (mut config, problems) = Config::load();
    let on_terminal = io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal();
    if args.not_ours || !on_terminal {
        return real_shell::exec(&args, &config, |_, command| {
            command.args(&args.rest);
        });
    }
    let mut warnings = [std::mem::take(&mut args.warnings), problems].concat();
    let outer = tty::name(io::stdin()).unwrap_or_default();
    let inside = is_inside(&outer);
    let starts = env::var(var::STARTING).ok().filter(|_| inside).and_then(|count| count.parse().ok()).unwrap_or(0);
    let shell = real_shell::candidates(&args, &config, |warning| warnings.push(warning)).next();
    let flavour = shell.as_ref().and_then(|shell| Flavour::of(&shell.path));
    let replaced_shell = unistd::getsid(None) == Ok(Pid::this());
    if starts > 0 && (flavour.is_some() || replaced_shell || starts >= MAX_NESTED_STARTS) {
        return break_loop(&args, &config);
    }
    let start = Start { args: &args, outer: &outer, inside, starts };
    match shell.ok_or(io::ErrorKind::NotFound.into()).and_then(|shell| start.wrap(&shell, &mut config, &mut warnings)) {
        Ok(status) => status,
        Err(error) => {
            warnings.insert(0, format!("{error}. This shell runs without nexus"));
            warn(&warnings);
            real_shell::exec(&args, &config, |_, command| {
                // The rc line must not try again.
                command
                    .env(var::TTY, &outer)
                    .env(var::PID, process::id().to_string())
                    .env(var::STARTING, (starts + 1).to_string());
                command.env_remove(var::ID).env_remove(var::HOOKS).args(&args.rest);
            })
        }
    }
}

/// Whether our terminal is the one that a living proxy has made, or has given up on.
fn is_inside(outer: &str) -> bool {
    let proxy = env::var(var::PID).ok().and_then(|pid| pid.parse().ok()).filter(|&pid| pid > 0);
    env::var(var::TTY).is_ok_and(|tty| tty == outer)
        && proxy.is_some_and(|pid| signal::kill(Pid::from_raw(pid), None).is_ok())
}

/// A start-up file runs `nexus-shell` with no guard. Reading that file again would only come back here.
fn break_loop(args: &Args, config: &Config) -> i32 {
    let hooks = env::var_os(var::HOOKS).map(PathBuf::from);
    if hooks.is_some() {
        warn(&["a start-up file runs nexus-shell with no guard, so the rest of it is skipped; use the line from `nexus init`".into()]);
    }
    real_shell::exec(&Args { shell: args.shell.clone(), from_rc: true, ..Args::default() }, config, |shell, command| {
        command.env_remove("ENV");
        match (Flavour::of(&shell.path), &hooks) {
            (Some(flavour), Some(hooks)) => {
                apply(command, flavour.launch(&shell.path, hooks, Startup::Bare, |name| env::var_os(name)))
            }
            (Some(flavour), None) => drop(command.args(flavour.bare_args())),
            (None, _) => {}
        }
    })
}

fn apply(command: &mut Command, launch: Launch) {
    command.args(launch.args).envs(launch.env);
}

/// Tells a program which terminal it is in.
fn introduce(command: &mut Command, home: &Home, terminal: &Terminal) {
    command.env(var::ID, &terminal.id).env(var::TTY, &terminal.tty).env(var::PID, terminal.pid.to_string());
    command.env(var::HOOKS, &home.folder);
}

fn new_nonce() -> String {
    Uuid::new_v4().simple().to_string()[..12].into()
}

fn new_session((cols, rows): (u16, u16), root: Root, config: &mut Config, warnings: &mut Vec<String>) -> Session {
    let catalog =
        Catalog::new(&config::profiles_folder().as_deref().map(registry::profile_sources).unwrap_or_default());
    warnings.extend(catalog.problems.iter().cloned());
    let mut session = Session::new(cols, rows, root, catalog, std::mem::take(&mut config.detect.cli_prompts));
    if config.assistant.is_some() {
        session.keep_outputs();
    }
    session
}

struct Start<'a> {
    args: &'a Args,
    outer: &'a str,
    inside: bool,
    starts: u32,
}

impl Start<'_> {
    /// Runs the shell in a proxy until it ends. An error means that it has not been started.
    fn wrap(&self, shell: &RealShell, config: &mut Config, warnings: &mut Vec<String>) -> io::Result<i32> {
        let (flags, size) = (termios::tcgetattr(io::stdin())?, tty::size(io::stdin()));
        let pty = Pty::open(&size, Some(&flags))?;
        let nonce = new_nonce();
        let relay = Relay::new(pty, self.outer, &nonce)?;
        let (mut home, mut terminal) = self.register(shell, &relay.pty.path, &nonce)?;

        let mut command = self.command(shell, &home, &terminal);
        tty::keep_sigpipe(&mut command);
        let child = relay.pty.spawn(&mut command).map_err(|error| {
            home.remove();
            io::Error::other(format!("cannot start {}: {error}", shell.path))
        })?;
        drop(command);

        terminal.shell_pid = child.id() as i32;
        let root = Root {
            pid: terminal.shell_pid,
            name: shell.name().into(),
            expects_hooks: Flavour::of(&shell.path).is_some(),
        };
        let session = new_session((size.ws_col, size.ws_row), root, config, warnings);
        warn(warnings);
        let titles = titles::Titles::new(std::mem::take(&mut config.title), self.outer);
        let mut station = Station::new(home, terminal, session, titles, config.alerts.clone());
        station.assistant =
            config.assistant.as_ref().and_then(|settings| assistant::Assistant::new(settings, &station.terminal));
        match run::run(relay, station, Pid::from_raw(child.id() as i32), run::Outer::Window(flags)) {
            End::Status(status) => Ok(status),
            End::Signal(number) => signals::die_of(number),
        }
    }

    fn register(&self, shell: &RealShell, tty: &str, nonce: &str) -> io::Result<(Home, Terminal)> {
        let mut terminal = Terminal {
            version: VERSION,
            id: Uuid::new_v4().to_string(),
            tags: self.args.tags.clone(),
            host: sys::hostname(),
            pid: process::id() as i32,
            shell: shell.name().into(),
            tty: tty.into(),
            parent: env::var(var::ID).ok().filter(|_| self.inside),
            ..Terminal::default()
        };
        // Under `ulimit -f`, writing a file would otherwise be the end of us.
        let restore = signals::ignore(signal::SIGXFSZ);
        let registered = Home::create(&terminal.id, nonce).and_then(|mut home| {
            let name = self.args.name.clone().map_or_else(|| home.next_number().map(|number| number.to_string()), Ok);
            terminal.name =
                name.map_err(|error| registry::about(&home.folder, &error)).inspect_err(|_| home.remove())?;
            Ok(home)
        });
        restore();
        Ok((registered?, terminal))
    }

    fn command(&self, shell: &RealShell, home: &Home, terminal: &Terminal) -> Command {
        let login = self.args.login || self.args.dashed;
        let startup = if login { Startup::Login } else { Startup::Normal };
        let launch = Flavour::of(&shell.path)
            .map(|flavour| flavour.launch(&shell.path, &home.folder, startup, |name| env::var_os(name)));
        let launch = launch.unwrap_or(Launch { login, ..Launch::default() });
        let (dashed, flagged) = (launch.login && self.args.dashed, launch.login && !self.args.dashed);
        let mut command = shell.command(dashed);
        apply(&mut command, launch);
        command.args(flagged.then_some("-l"));
        introduce(command.env(var::STARTING, (self.starts + 1).to_string()), home, terminal);
        command
    }
}
