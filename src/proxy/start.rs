//! The one way to start a terminal, with or without a window, and with or without a supervisor.

use super::{
    args::ShellArgs,
    driver::SessionDriver,
    origin,
    publish::Publisher,
    real_shell::{RealShell, warn},
    relay::Relay,
    run::{self, End},
    settings::Settings,
    supervision::Supervisor,
    trace::{self, TraceLog},
};
use crate::{
    config::Config,
    detect::Root,
    hooks::{Flavour, Launch, Startup, var},
    protocol::{
        VERSION,
        state::Terminal,
        text::{file_name, shell_words},
    },
    registry::{Naming, TerminalFiles},
    session::Session,
    sys::{
        self, signals,
        tty::{self, Pty},
    },
};
use nix::{pty::Winsize, sys::signal::Signal, unistd::Pid};
use std::{
    env,
    ffi::OsString,
    io, iter, mem,
    path::Path,
    process::{self, Command},
};
use uuid::Uuid;

/// How many random hex digits tell our marks from any others.
const NONCE_LENGTH: usize = 12;

pub struct TerminalSpec<'a> {
    pub first_process: FirstProcess<'a>,
    /// It is to outlive its window, whatever the config says.
    pub keep: bool,
    pub tags: Vec<String>,
    /// The id of the terminal that this one runs in.
    pub parent: Option<String>,
    pub task: Option<String>,
    pub owner: Option<String>,
    /// Its size at the start, and whenever neither a window nor a viewer gives it one.
    pub size: Winsize,
    /// The name of the user's terminal, which must be our standard input.
    pub window: Option<&'a str>,
    pub supervisor: Option<Box<dyn Supervisor>>,
}

pub enum FirstProcess<'a> {
    /// An interactive shell, with hooks if we have any for it.
    Shell {
        shell: &'a RealShell,
        args: &'a ShellArgs,
        nested_starts: u32,
    },
    Program {
        program: &'a OsString,
        arguments: &'a [OsString],
    },
}

/// Runs a terminal until it ends. An error means that its first process has not been started.
///
/// Problems that do not stop it are added to `warnings`, and those are shown in its window.
pub fn run_terminal(
    spec: TerminalSpec,
    naming: Naming,
    config: &mut Config,
    warnings: &mut Vec<String>,
) -> io::Result<End> {
    let mut nonce = Uuid::new_v4().simple().to_string();
    nonce.truncate(NONCE_LENGTH);
    let relay = Relay::open(spec.window, &spec.size, &nonce)?;
    let mut terminal = spec.describe(&relay.pty);
    let mut files = register(&mut terminal, naming, &nonce, warnings)?;
    let first_pid = spec.spawn(&relay.pty, &files.folder, &terminal).inspect_err(|_| files.remove())?;
    terminal.shell_pid = first_pid.as_raw();

    let settings = Settings::new(mem::take(config));
    let catalog = settings.catalog();
    // The caller has warned of the config's problems.
    warnings.extend(catalog.problems.iter().filter(|problem| !settings.config.problems.contains(problem)).cloned());
    let session = Session::new(spec.size.ws_col, spec.size.ws_row, spec.first_process.root(&terminal), catalog);
    let trace = TraceLog::from_env(terminal.short_id(), warnings);
    let mut driver = SessionDriver::new(session, Publisher::new(files, terminal), settings, trace);
    if spec.keep {
        driver.keeping.choice = Some(true);
    }
    match spec.window {
        Some(tty) => {
            warn(warnings);
            driver.use_window(tty);
        }
        None => driver.go_without_window(),
    }
    Ok(run::run(relay, driver, first_pid, spec.supervisor, spec.size))
}

impl TerminalSpec<'_> {
    fn describe(&self, pty: &Pty) -> Terminal {
        Terminal {
            version: VERSION,
            id: Uuid::new_v4().to_string(),
            tags: self.tags.clone(),
            host: sys::hostname(),
            pid: process::id() as i32,
            shell: self.first_process.name(),
            command: self.first_process.command_line(),
            tty: pty.path.clone(),
            parent: self.parent.clone(),
            task: self.task.clone(),
            owner: self.owner.clone(),
            ..Terminal::default()
        }
    }

    /// `hooks` is the folder with the hook scripts.
    fn spawn(&self, pty: &Pty, hooks: &Path, terminal: &Terminal) -> io::Result<Pid> {
        let mut command = self.first_process.command(hooks);
        command
            .env(var::ID, &terminal.id)
            .env(var::TTY, &terminal.tty)
            .env(var::PID, terminal.pid.to_string())
            .env(var::HOOKS, hooks);
        trace::hand_on(&mut command);
        // The user's shell inherits signals as if we were not there. What a supervisor inherited is an accident.
        if self.supervisor.is_some() {
            signals::reset_all(&mut command);
        } else {
            tty::keep_sigpipe(&mut command);
        }
        let spawned = if self.task.is_some() { pty.spawn_job(&mut command) } else { pty.spawn(&mut command) };
        match spawned {
            Ok(child) => Ok(Pid::from_raw(child.id() as i32)),
            Err(error) => {
                Err(io::Error::new(error.kind(), format!("cannot start {}: {error}", command.get_program().display())))
            }
        }
    }
}

impl FirstProcess<'_> {
    fn name(&self) -> String {
        match self {
            Self::Shell { shell, .. } => shell.name().into(),
            Self::Program { program, .. } => file_name(&program.to_string_lossy()).into(),
        }
    }

    fn command_line(&self) -> Option<String> {
        let Self::Program { program, arguments } = *self else { return None };
        let words: Vec<String> =
            iter::once(program).chain(arguments).map(|word| word.to_string_lossy().into()).collect();
        Some(shell_words(&words))
    }

    fn command(&self, hooks: &Path) -> Command {
        match *self {
            Self::Shell { shell, args, nested_starts } => {
                let mut command = shell_command(shell, args, hooks);
                command.env(var::STARTING, (nested_starts + 1).to_string());
                command
            }
            Self::Program { program, arguments } => {
                let mut command = Command::new(program);
                command.args(arguments).env_remove(var::STARTING);
                command
            }
        }
    }

    fn root(&self, terminal: &Terminal) -> Root {
        let name = terminal.shell.clone();
        match self {
            Self::Shell { shell, .. } => {
                Root { pid: terminal.shell_pid, name, expects_hooks: Flavour::of(&shell.path).is_some() }
            }
            // No process has this id, so none is taken for the terminal's shell.
            Self::Program { .. } => Root { pid: 0, name, expects_hooks: false },
        }
    }
}

fn shell_command(shell: &RealShell, args: &ShellArgs, hooks: &Path) -> Command {
    let login = args.login || args.dashed;
    let startup = if login { Startup::Login } else { Startup::Normal };
    let inherited = |name: &str| match args.origin.variables.get(name) {
        Some(restored) => restored.clone().map(Into::into),
        None => env::var_os(name),
    };
    let launch = match Flavour::of(&shell.path) {
        Some(flavour) => flavour.launch(&shell.path, hooks, startup, &args.origin.script, inherited),
        None => Launch { login, ..Launch::default() },
    };
    // It is told that it is a login shell in the way that we were: by a dash before its name, or by a flag.
    let mut command = shell.command(launch.login && args.dashed);
    origin::restore_variables(&args.origin, &mut command);
    command.args(launch.args).envs(launch.env);
    if launch.login && !args.dashed {
        command.arg("-l");
    }
    command
}

/// Makes the terminal's files in the runtime folder, and gives it its name.
fn register(
    terminal: &mut Terminal,
    naming: Naming,
    nonce: &str,
    warnings: &mut Vec<String>,
) -> io::Result<TerminalFiles> {
    let wanted = naming.wanted().map(String::from);
    // Under `ulimit -f`, writing a file would otherwise be the end of us.
    let restore = signals::ignore(Signal::SIGXFSZ);
    let registered = TerminalFiles::create(&terminal.id, nonce).and_then(|mut files| {
        terminal.name = files.take_name(naming).inspect_err(|_| files.remove())?;
        Ok(files)
    });
    restore();
    let files = registered?;
    if let Some(wanted) = wanted.filter(|wanted| *wanted != terminal.name) {
        warnings.push(format!("the name `{wanted}` is taken, so this terminal is `{}`", terminal.name));
    }
    Ok(files)
}
