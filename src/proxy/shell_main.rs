//! The start of `nexus-shell`: it wraps the real shell where it can, and else becomes it.

use super::{
    args::ShellArgs,
    origin,
    real_shell::{self, RealShell, warn},
    run::End,
    start::{self, FirstProcess, TerminalSpec},
};
use crate::{
    config::Config,
    hooks::{Flavour, StartScript, Startup, var},
    sys::{signals, tty},
};
use nix::{
    sys::signal,
    unistd::{self, Pid},
};
use std::{
    env,
    ffi::OsString,
    io::{self, IsTerminal, Write},
    mem,
    os::unix::process::CommandExt,
    path::PathBuf,
    process::{self, Command},
};

/// A shell without hooks never says that its start-up is over, so it may nest this deep before that counts as a loop.
const MAX_NESTED_STARTS: u32 = 3;
/// A shell's status for a program that it cannot start.
const NOT_FOUND: i32 = 127;

pub fn shell_main(args: Vec<OsString>) -> i32 {
    let mut args = ShellArgs::parse(args);
    if let Some((flavour, pid)) = args.origin_of {
        args.print = Some(origin::describe(flavour, pid));
    } else if args.from_rc {
        args.origin = origin::inherited();
    }
    if let Some(text) = &args.print {
        return i32::from(writeln!(io::stdout(), "{text}").is_err());
    }
    let (mut config, problems) = Config::load();
    if let Some((program, arguments)) = args.program.split_first() {
        return run_program(program, arguments, &args, config);
    }
    if args.not_ours || !is_on_terminal() {
        return real_shell::exec(&args, &config, |_, command| {
            start_as_given(&args, command);
        });
    }

    let mut warnings = mem::take(&mut args.warnings);
    warnings.extend(problems);
    let surroundings = Surroundings::find();
    let shell = real_shell::candidates(&args, &config, |warning| warnings.push(warning)).next();
    if surroundings.is_start_up_loop(shell.as_ref()) {
        return break_loop(&args, &config);
    }
    let end = match &shell {
        Some(shell) => {
            let first_process = FirstProcess::Shell { shell, args: &args, nested_starts: surroundings.nested_starts };
            start::run_terminal(surroundings.spec(first_process, &args), args.naming(), &mut config, &mut warnings)
        }
        None => Err(io::ErrorKind::NotFound.into()),
    };
    match end {
        Ok(end) => end_alike(end),
        Err(error) => {
            warnings.insert(0, format!("{error}. This shell runs without nexus"));
            warn(&warnings);
            run_unwrapped(&args, &config, &surroundings)
        }
    }
}

fn end_alike(end: End) -> i32 {
    match end {
        End::Status(status) => status,
        End::Signal(number) => signals::die_of(number),
    }
}

/// `--run`. Where the program cannot be wrapped, this process becomes it.
fn run_program(program: &OsString, arguments: &[OsString], args: &ShellArgs, mut config: Config) -> i32 {
    let mut warnings = [args.warnings.clone(), config.problems.clone()].concat();
    if is_on_terminal() {
        let surroundings = Surroundings::find();
        let spec = surroundings.spec(FirstProcess::Program { program, arguments }, args);
        match start::run_terminal(spec, args.naming(), &mut config, &mut warnings) {
            Ok(end) => return end_alike(end),
            Err(error) => warn(&[format!("{error}. Trying without nexus")]),
        }
    }
    let error = Command::new(program).args(arguments).exec();
    warn(&[format!("cannot start {}: {error}", program.display())]);
    NOT_FOUND
}

fn is_on_terminal() -> bool {
    io::stdin().is_terminal() && io::stdout().is_terminal() && io::stderr().is_terminal()
}

/// Where `nexus-shell` was started.
struct Surroundings {
    /// The user's terminal.
    tty: String,
    /// Whether that is a terminal that a living proxy has made, or has given up on.
    inside_proxy: bool,
    /// How many proxies above us were started in a row, with no prompt in between.
    nested_starts: u32,
}

impl Surroundings {
    fn find() -> Self {
        let tty = tty::name(io::stdin()).unwrap_or_default();
        let proxy = env::var(var::PID).ok().and_then(|pid| pid.parse().ok()).filter(|&pid| pid > 0);
        let inside_proxy = env::var(var::TTY).is_ok_and(|wrapped| wrapped == tty)
            && proxy.is_some_and(|pid| signal::kill(Pid::from_raw(pid), None).is_ok());
        let nested_starts = match env::var(var::STARTING) {
            Ok(count) if inside_proxy => count.parse().unwrap_or(0),
            _ => 0,
        };
        Self { tty, inside_proxy, nested_starts }
    }

    /// Whether a start-up file of a wrapped shell has started us, and would do so again in our shell.
    fn is_start_up_loop(&self, shell: Option<&RealShell>) -> bool {
        if self.nested_starts == 0 {
            return false;
        }
        let has_hooks = shell.is_some_and(|shell| Flavour::of(&shell.path).is_some());
        let replaced_shell = unistd::getsid(None) == Ok(Pid::this());
        has_hooks || replaced_shell || self.nested_starts >= MAX_NESTED_STARTS
    }

    fn spec<'a>(&'a self, first_process: FirstProcess<'a>, args: &ShellArgs) -> TerminalSpec<'a> {
        TerminalSpec {
            first_process,
            keep: args.keep,
            tags: args.tags.clone(),
            parent: if self.inside_proxy { env::var(var::ID).ok() } else { None },
            task: None,
            owner: None,
            size: tty::size(io::stdin()),
            window: Some(&self.tty),
            supervisor: None,
        }
    }
}

/// Gives a shell without nexus the arguments and variables that were meant for it.
fn start_as_given<'a>(args: &ShellArgs, command: &'a mut Command) -> &'a mut Command {
    origin::restore_variables(&args.origin, command);
    command.args(args.origin.script.arguments()).args(&args.rest)
}

/// Becomes the real shell, with an environment that keeps its rc line from trying to wrap it again.
fn run_unwrapped(args: &ShellArgs, config: &Config, surroundings: &Surroundings) -> i32 {
    real_shell::exec(args, config, |_, command| {
        start_as_given(args, command)
            .env(var::TTY, &surroundings.tty)
            .env(var::PID, process::id().to_string())
            .env(var::STARTING, (surroundings.nested_starts + 1).to_string())
            .env_remove(var::ID)
            .env_remove(var::HOOKS);
    })
}

/// Becomes the real shell without its start-up files: reading them again would only come back here.
fn break_loop(args: &ShellArgs, config: &Config) -> i32 {
    let hooks = env::var_os(var::HOOKS).map(PathBuf::from);
    if hooks.is_some() {
        warn(&["a start-up file runs nexus-shell with no guard, so the rest of it is skipped; use the line from `nexus init`".into()]);
    }
    let args = ShellArgs { shell: args.shell.clone(), from_rc: true, ..ShellArgs::default() };
    real_shell::exec(&args, config, |shell, command| {
        command.env_remove("ENV");
        match (Flavour::of(&shell.path), &hooks) {
            (Some(flavour), Some(hooks)) => {
                let launch =
                    flavour.launch(&shell.path, hooks, Startup::Bare, &StartScript::None, |name| env::var_os(name));
                command.args(launch.args).envs(launch.env);
            }
            (Some(flavour), None) => {
                command.args(flavour.bare_args());
            }
            (None, _) => {}
        }
    })
}
