//! Whatever the user's start-up files set, the hooks work and change none of it.

use crate::support::*;
use serde_json::json;

/// The commands that hooks are made of.
const COMMON_NAMES: &str = "builtin local printf shopt unset source eval test return emulate typeset print";

#[test]
fn options_traps_and_aliases_neither_break_the_hooks_nor_are_changed() {
    let aliases = format!("for name in {COMMON_NAMES}; do alias $name='echo $name >> ~/tripped #'; done");
    let setups = [
        ("bash", "set -e\n[ -f ~/.extra ] && . ~/.extra"),
        ("bash", "set -aeuE -o pipefail -o noclobber; shopt -s nocasematch extglob failglob; IFS=,"),
        ("bash", "trap 'echo trap >> ~/tripped' ERR; set -E\ntrue && ! true"),
        ("bash", &aliases),
        ("zsh", "setopt err_exit err_return all_export warn_create_global\n[ -f ~/.extra ] && . ~/.extra"),
        ("zsh", &format!("{aliases}\nalias -g D='| tripped' B='| tripped' primary='| tripped'")),
    ];
    // With the rc line at the end, the hooks are also read after all that, and not only before.
    for ((shell, setup), ends_with_rc_line) in setups.iter().flat_map(|setup| [(setup, false), (setup, true)]) {
        let world = World::new();
        let rc_line = if ends_with_rc_line { world.nexus(&["init", shell]).exits(0).out } else { String::new() };
        world.append(&World::rc_file(shell), &format!("{setup}\n{rc_line}"));
        let options = if *shell == "bash" { r"set -o; \shopt" } else { "setopt" };
        let portrait = |file| format!("{{ {options}; alias; trap; env | grep __nexus || true; }} > ~/{file}");

        let _term = world.open("t", shell);
        let sent = world.send(&["--to", "t", "--wait", "--json", "sh -c 'echo out; exit 3' && true"]).exits(5);
        assert_has(&sent.about("t"), json!({"output": "out", "exit_code": 3}));
        world.send(&["--to", "t", "--wait", &portrait("wrapped")]).exits(0);

        world.write(&World::rc_file(shell), &format!("{setup}\n"));
        Term::spawn_with(world.command(shell, &[]), 80, 24, &format!("{}; exit\n", portrait("plain"))).exit_status();
        assert_eq!(world.read("wrapped"), world.read("plain"), "{setup}");
        assert!(!world.read("plain").is_empty() && world.read("tripped").is_empty(), "{setup}");
    }
}

#[test]
fn an_exported_prompt_is_unchanged_in_a_nested_sh() {
    let world = World::new();
    world.append(".bashrc", "export PS1='my> '\n");
    let term = world.open("t", "bash");
    term.types("dash\r");
    world.until("t", json!({"program": "dash", "ready": true, "hooked": false}));
    assert_eq!(term.cursor_line().trim_end(), "my>");
}

#[test]
fn a_mistake_elsewhere_in_the_config_keeps_the_shell() {
    for mistake in ["[send]\non_busy = \"later\"", "[title]\nformat = \"open", "[title\nicons = 1"] {
        let world = World::new();
        let shell = "[shell]\ncommand = \"zsh\"";
        for text in [format!("{mistake}\n{shell}\n"), format!("{shell}\n{mistake}\n")] {
            world.write(".config/nexus/config.toml", &text);
            assert_eq!(world.run(NEXUS_SHELL, &["-c", "echo ${ZSH_NAME-other}"]).exits(0).out, "zsh\n", "{text}");
        }
    }
}

#[test]
fn a_relative_xdg_config_home_is_ignored() {
    let mut world = World::new();
    world.env.push(("XDG_CONFIG_HOME".into(), "here".into()));
    world.write("here/nexus/config.toml", "[shell]\ncommand = \"dash\"\n");
    world.write(".config/nexus/config.toml", "[shell]\ncommand = \"zsh\"\n");
    assert_eq!(world.run(NEXUS_SHELL, &["-c", "echo ${ZSH_NAME-other}"]).exits(0).out, "zsh\n");
}

#[test]
fn a_system_file_that_sets_zdotdir_is_obeyed() {
    // With the second, zsh never reads our file, and only the rc line can give it the hooks.
    for (system_file, has_rc_line) in [(": ${ZDOTDIR:=$HOME/moved}", false), ("ZDOTDIR=$HOME/moved", true)] {
        let world = World::new();
        let rc_line = if has_rc_line { world.nexus(&["init", "zsh"]).exits(0).out } else { String::new() };
        world.write("system", &format!("{system_file}\nskip_global_compinit=1\n"));
        world.write("moved/.zshrc", &format!("{rc_line}PS1='moved%% '\n"));
        let script = "mount --bind system /etc/zsh/zshenv && exec nexus-shell --name t --shell zsh";
        let term = Term::spawn(world.command("unshare", &["--user", "--map-root-user", "--mount", "sh", "-c", script]));
        world.until("t", json!({"ready": true, "hooked": true}));
        until_equal(|| term.cursor_line(), "moved% ");
    }
}

/// tmux starts a login bash for someone whose `$SHELL` is bash, whatever their passwd entry says.
#[test]
fn the_rc_line_of_a_login_bash_does_not_start_the_passwd_entrys_shell() {
    let world = World::new();
    world.add_init_line("bash");
    world.write(".bash_profile", ". ~/.bashrc\n");
    world.write("passwd", &format!("me:x:{}:0::{}:/bin/false\n", nix::unistd::getuid(), world.home.display()));
    world.write("group", "root:x:0:\n");
    let mut login = world.command("bash", &[]);
    std::os::unix::process::CommandExt::arg0(&mut login, "-bash");
    login.env("LD_PRELOAD", "libnss_wrapper.so");
    login.env("NSS_WRAPPER_PASSWD", world.path("passwd")).env("NSS_WRAPPER_GROUP", world.path("group"));
    let _term = Term::spawn(login);
    world.until("1", json!({"program": "bash", "ready": true, "hooked": true}));
}
