//! The files, arguments and environment that give a shell its hooks, and the line for an rc file.

use super::StartScript;
use crate::protocol::text::{file_name, shell_quote};
use std::{ffi::OsString, path::Path};

/// The environment variables of a wrapped terminal.
pub mod var {
    /// The terminal's id.
    pub const ID: &str = "NEXUS_ID";
    /// The tty that needs no further wrapping, for as long as the process in [`PID`] lives.
    pub const TTY: &str = "NEXUS_TTY";
    pub const PID: &str = "NEXUS_PID";
    /// The folder with this terminal's hook scripts.
    pub const HOOKS: &str = "NEXUS_HOOKS";
    /// Set until the first prompt: how many proxies were started from start-up files in a row.
    pub const STARTING: &str = "NEXUS_STARTING";
    /// From the rc line to the proxy: what the terminal had given the shell.
    pub const ORIGIN: &str = "NEXUS_ORIGIN";
}

#[derive(Clone, Copy, Debug, PartialEq, clap::ValueEnum, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
pub enum Flavour {
    Bash,
    Zsh,
    Fish,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Startup {
    Normal,
    Login,
    /// Read none of the user's files.
    Bare,
}

#[derive(Debug, Default)]
pub struct Launch {
    pub args: Vec<OsString>,
    pub env: Vec<(&'static str, OsString)>,
    /// Whether to start it as a login shell.
    pub login: bool,
}

impl Flavour {
    /// By the name that the shell is run as: bash run as `sh` reads other files, and gets no hooks.
    pub fn of(path: &str) -> Option<Self> {
        let without_version = file_name(path).trim_end_matches(|c: char| c.is_ascii_digit() || ".-".contains(c));
        without_version.parse().ok()
    }

    /// The scripts of every shell, by file name: any of them can be started later in the same terminal.
    pub fn files(nonce: &str) -> impl Iterator<Item = (&'static str, String)> {
        [
            ("bash.sh", include_str!("../../shell-hooks/bash.sh")),
            ("zsh.sh", include_str!("../../shell-hooks/zsh.sh")),
            ("fish.fish", include_str!("../../shell-hooks/fish.fish")),
            ("bash-start.sh", include_str!("../../shell-hooks/bash-start.sh")),
            (".zshenv", include_str!("../../shell-hooks/zsh-start.sh")),
        ]
        .into_iter()
        .map(move |(name, script)| (name, script.replace("@NONCE@", nonce)))
    }

    /// `folder` holds the scripts; `inherited` looks a variable up in the environment that the shell would have had, and
    /// `own_script` is what it would have run.
    pub fn launch(
        self,
        shell: &str,
        folder: &Path,
        startup: Startup,
        own_script: &StartScript,
        inherited: impl Fn(&str) -> Option<OsString>,
    ) -> Launch {
        let script = |name| OsString::from(folder.join(name));
        let keep = |name, under| inherited(name).map(|value| (under, value));
        let mut launch = Launch { login: startup == Startup::Login, ..Launch::default() };
        match (self, startup) {
            (Self::Bash, Startup::Bare) => launch.args = vec!["--rcfile".into(), script("bash.sh")],
            (Self::Bash, _) if *own_script == StartScript::Env => {
                launch.env = vec![("ENV", "$NEXUS_HOOKS/bash-start.sh".into()), ("NEXUS_START", "env".into())];
                launch.env.extend(keep("ENV", "NEXUS_USER_ENV"));
                launch.args = vec!["--posix".into()];
            }
            // Apple's bash 3.2 never reads $ENV. It gets the profiles, though it is then no true login shell.
            (Self::Bash, Startup::Login) if !(cfg!(target_os = "macos") && shell == "/bin/bash") => {
                let own = ["HISTFILE", "MAILCHECK"].into_iter().filter(|name| inherited(name).is_some());
                let start = ["posix", "login"].into_iter().chain(own).collect::<Vec<_>>().join(" ");
                // bash expands $ENV, so it is given a variable and not a path that may hold a `$`.
                launch.env = vec![("ENV", "$NEXUS_HOOKS/bash-start.sh".into()), ("NEXUS_START", start.into())];
                launch.env.extend(keep("ENV", "NEXUS_USER_ENV"));
                launch.args = vec!["--posix".into()];
            }
            (Self::Bash, _) => {
                launch.args = vec!["--rcfile".into(), script("bash-start.sh")];
                if launch.login {
                    // A true login shell would not read `--rcfile`, so the script reads the profiles itself.
                    launch.login = false;
                    launch.env.push(("NEXUS_START", "login".into()));
                } else if let StartScript::RcFile(file) = own_script {
                    launch.env.push(("NEXUS_USER_RC", file.into()));
                }
            }
            (Self::Zsh, _) => {
                launch.env = vec![("ZDOTDIR", folder.into())];
                launch.env.extend(keep("ZDOTDIR", "NEXUS_USER_ZDOTDIR"));
                if startup == Startup::Bare {
                    launch.env.push(("NEXUS_START", "bare".into()));
                }
            }
            (Self::Fish, _) => {
                if startup == Startup::Bare {
                    launch.args.push("--no-config".into());
                }
                launch.args.extend(own_script.arguments().into_iter().map(Into::into));
                launch
                    .args
                    .push("--init-command=test -r $NEXUS_HOOKS/fish.fish; and source $NEXUS_HOOKS/fish.fish".into());
            }
        }
        launch
    }

    /// The flags that keep the shell from reading the user's files, when there are no hooks to give it.
    pub fn bare_args(self) -> &'static [&'static str] {
        match self {
            Self::Bash => &["--norc"],
            Self::Zsh => &["-f"],
            Self::Fish => &["--no-config"],
        }
    }

    /// One line for an rc file. It wraps a terminal that is not wrapped yet, gives a shell in one that is its hooks,
    /// and does nothing for scripts or once `proxy` is gone. After `su`, another user's hooks are not read.
    pub fn init_line(self, proxy: &str) -> String {
        let proxy = shell_quote(proxy);
        let posix = |interactive: &str, name: &str, login: &str, find_shell: &str, shell: &str| {
            format!(
                "if [[ {interactive} && -t 0 && -t 1 ]]; then \
                 if [[ /dev/fd/0 -ef ${{NEXUS_TTY-}} ]] && kill -0 \"${{NEXUS_PID-}}\" 2>/dev/null; then \
                 if [[ -O ${{NEXUS_HOOKS-}}/{name}.sh ]]; then . \"$NEXUS_HOOKS/{name}.sh\"; fi; \
                 elif [[ -x {proxy} ]]; then export NEXUS_ORIGIN=\"$({proxy} --origin={name}:$$ 2>/dev/null)\"; \
                 {find_shell}if {login}; then exec {proxy} --from-rc --shell {shell} -l; else exec {proxy} --from-rc --shell {shell}; fi; fi; fi"
            )
        };
        match self {
            Self::Bash => posix(
                "$- == *i* && -z ${BASH_EXECUTION_STRING+c}",
                "bash",
                "shopt -q login_shell",
                // A login bash takes `$BASH` from the passwd entry, which may name another shell.
                "[[ ${BASH##*/} == *bash* ]] || BASH=bash; ",
                "\"$BASH\"",
            ),
            Self::Zsh => posix(
                "-o interactive && -z ${ZSH_EXECUTION_STRING+c}${ZSH_SCRIPT+s}",
                "zsh",
                "[[ -o login ]]",
                "",
                "\"${commands[zsh]:-$SHELL}\"",
            ),
            Self::Fish => format!(
                "if status is-interactive; and isatty stdin; and isatty stdout; \
                 if test (tty) = \"$NEXUS_TTY\"; and command sh -c 'kill -0 $NEXUS_PID' 2>/dev/null; \
                 if test -O \"$NEXUS_HOOKS/fish.fish\"; source $NEXUS_HOOKS/fish.fish; end; \
                 else if test -x {proxy}; and not ps -o args= -p $fish_pid 2>/dev/null | string match -qr ' (-[a-z]*c|--command)'; \
                 set -gx NEXUS_ORIGIN ({proxy} --origin=fish:$fish_pid 2>/dev/null); \
                 exec {proxy} --from-rc --shell (status fish-path) (status is-login; and echo -l); end; end"
            ),
        }
    }
}
