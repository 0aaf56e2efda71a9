//! Finding the user's real shell, and becoming it.

use super::args::ShellArgs;
use crate::{
    config::{self, Config},
    protocol::text::{file_name, printable},
    sys,
};
use nix::unistd::{AccessFlags, access};
use std::{
    env,
    io::{self, Write},
    os::unix::process::CommandExt,
    path::{Path, PathBuf},
    process::Command,
};

pub struct RealShell {
    pub path: String,
    /// Whether `$SHELL` would otherwise name another program.
    sets_variable: bool,
}

/// A program as `PATH` finds it.
pub fn locate(program: &str) -> Option<PathBuf> {
    let runnable = |path: &PathBuf| path.is_file() && access(path, AccessFlags::X_OK).is_ok();
    if let Some(rest) = program.strip_prefix("~/") {
        Some(config::home()?.join(rest)).filter(runnable)
    } else if program.contains('/') {
        std::path::absolute(program).ok().filter(runnable)
    } else {
        env::split_paths(&env::var_os("PATH")?).map(|folder| folder.join(program)).find(runnable)
    }
}

fn is_nexus(path: &Path) -> bool {
    let real = path.canonicalize().unwrap_or_else(|_| path.into());
    real.ends_with("nexus-shell") || env::current_exe().is_ok_and(|own| own == real)
}

/// The shells to try, best first. `missing` hears of each that was named and is not there.
pub fn candidates<'a>(
    args: &'a ShellArgs,
    config: &'a Config,
    mut missing: impl FnMut(String) + 'a,
) -> impl Iterator<Item = RealShell> + 'a {
    let variable = env::var("SHELL").ok().filter(|shell| !shell.is_empty());
    let variable_is_usable = variable.as_deref().and_then(locate).is_some_and(|path| !is_nexus(&path));
    let named = [args.shell.clone(), config.shell.command.clone(), variable.clone()];
    let all = named.into_iter().chain(std::iter::once_with(sys::passwd_shell)).chain([Some("/bin/sh".into())]);
    all.flatten().filter_map(move |name| {
        let Some(path) = locate(&name) else {
            missing(format!("cannot run the shell {name}; using another"));
            return None;
        };
        if is_nexus(&path) {
            return None;
        }
        let is_another_shell = variable.as_deref().map(file_name) != Some(file_name(&name));
        let sets_variable = !variable_is_usable || is_another_shell && !args.from_rc;
        Some(RealShell { path: path.to_string_lossy().into(), sets_variable })
    })
}

impl RealShell {
    pub fn name(&self) -> &str {
        file_name(&self.path)
    }

    /// `dashed` starts it as `login` would.
    pub fn command(&self, dashed: bool) -> Command {
        let mut command = Command::new(&self.path);
        if dashed {
            command.arg0(format!("-{}", self.name()));
        }
        if self.sets_variable {
            command.env("SHELL", &self.path);
        }
        command
    }
}

/// Replaces this process with the first shell that will start. Returns a status only if none does.
pub fn exec(args: &ShellArgs, config: &Config, prepare: impl Fn(&RealShell, &mut Command)) -> i32 {
    for shell in candidates(args, config, |_| {}) {
        let mut command = shell.command(args.dashed);
        prepare(&shell, &mut command);
        sys::tty::keep_sigpipe(&mut command);
        let _ = command.exec();
    }
    warn(&["no shell could be started, not even /bin/sh".into()]);
    127
}

/// Prints at most one line, however much is wrong.
pub fn warn(warnings: &[String]) {
    let Some(first) = warnings.first() else { return };
    let more = if warnings.len() > 1 {
        format!(" (and {} more: run `nexus doctor`)", warnings.len() - 1)
    } else {
        String::new()
    };
    let _ = writeln!(io::stderr(), "nexus: {}{more}", printable(first));
}
