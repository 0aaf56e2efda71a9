//! Terminals give a shell a script of their own, in one of a few ways. It must outlast the rc line.

use crate::support::*;
use serde_json::json;

/// Each script uses up a variable, undoes what led the shell to it, and reports the folder at every prompt.
const BASH_PROMPT: &str = r#"report() { printf '\e]7;%s:%s\a' "$token" "$PWD"; }; PROMPT_COMMAND=report"#;

fn check(world: &World, shell: &str, args: &[&str], variables: &[(&str, &str)]) {
    world.add_init_line(shell);
    let mut command = world.command(shell, args);
    command.env("TERMINAL_TOKEN", "secret");
    command.envs(variables.iter().map(|(name, path)| (name, world.path(path))));
    let term = Term::spawn(command);
    world.until("1", json!({"ready": true, "hooked": true}));
    // That is the prompt from the user's own file.
    until_equal(|| term.cursor_line().starts_with(shell), true);
    world.send(&["--to", "1", "--wait", "cd /usr"]).exits(0);
    term.receives(b"\x1b]7;secret:/usr\x07");
    let left = world.send(&[
        "--to",
        "1",
        "--wait",
        "--json",
        "env | grep -E '^(TERMINAL_|NEXUS_(ORIGIN|USER)|ENV=|ZDOTDIR|XDG_DATA)'",
    ]);
    assert_has(&left.about("1"), json!({"output": "", "exit_code": 1}));
}

#[test]
fn by_zdotdir() {
    let world = World::new();
    let script = r#"unset ZDOTDIR; . ~/.zshenv; token=$TERMINAL_TOKEN; unset TERMINAL_TOKEN
                    report() { printf '\e]7;%s:%s\a' $token $PWD }; precmd_functions+=(report)"#;
    world.write("terminal/.zshenv", script);
    check(&world, "zsh", &[], &[("ZDOTDIR", "terminal")]);
}

#[test]
fn by_posix_mode() {
    for args in [&["--posix"][..], &["--posix", "-l"]] {
        let world = World::new();
        let script =
            format!("token=$TERMINAL_TOKEN; unset ENV TERMINAL_TOKEN; set +o posix; . ~/.bashrc; {BASH_PROMPT}");
        world.write("terminal's script", &script);
        check(&world, "bash", args, &[("ENV", "terminal's script")]);
    }
}

#[test]
fn by_an_init_file() {
    let world = World::new();
    world.write("script", &format!("token=$TERMINAL_TOKEN; unset TERMINAL_TOKEN; . ~/.bashrc; {BASH_PROMPT}"));
    check(&world, "bash", &["--init-file", "script"], &[]);
}

#[test]
fn by_fishs_vendor_folder_or_init_command() {
    let script = r"set -g token $TERMINAL_TOKEN; set -e TERMINAL_TOKEN; set -e XDG_DATA_DIRS
                   function report --on-event fish_prompt; printf '\e]7;%s:%s\a' $token $PWD; end";
    let world = World::new();
    world.write("terminal/fish/vendor_conf.d/script.fish", script);
    check(&world, "fish", &[], &[("XDG_DATA_DIRS", "terminal")]);
    let world = World::new();
    world.write("script.fish", script);
    check(&world, "fish", &["--init-command", "source script.fish"], &[]);
}

#[test]
fn a_zshenv_that_moves_zdotdir_is_read_by_the_wrapped_shell_too() {
    let world = World::new();
    world.add_init_line("zsh");
    world.write("moved/.zshrc", &world.read(".zshrc"));
    world.append(".zshenv", "export ZDOTDIR=~/moved; not_exported=kept\n");
    let _term = Term::spawn(world.command("zsh", &[]));
    world.ready("1");
    assert_eq!(world.send(&["--to", "1", "--wait", "echo $not_exported"]).exits(0).out, "kept\n");
}

/// A script that wraps the prompt whenever it differs from the copy that it keeps in this variable.
fn prompt_lengths(copy: &str) -> Vec<String> {
    let world = World::new();
    let wrap = format!(r#"wrap() {{ [[ $PS1 == "${copy}" ]] || PS1="\[\e]1;a\a\]$PS1\[\e]1;b\a\]"; {copy}=$PS1; }}"#);
    world.append(".bashrc", &format!("{wrap}; PROMPT_COMMAND=wrap\n"));
    let _term = world.open("t", "bash");
    (0..4).map(|_| world.send(&["--to", "t", "--wait", "echo ${#PS1}"]).exits(0).out).collect()
}

#[test]
fn a_script_that_wraps_each_new_prompt_does_not_wrap_ours_for_ever() {
    for copy in ["__vsc_custom_PS1", "ITERM_PREV_PS1"] {
        let lengths = prompt_lengths(copy);
        assert_eq!(lengths[0], lengths[3], "{copy}");
    }
    let lengths = prompt_lengths("any_other_copy");
    assert_eq!(lengths[1], lengths[3]);
}

#[test]
fn a_debug_trap_takes_the_users_command_for_the_next_one_and_not_our_hook() {
    let world = World::new();
    let script = r#"note() { [[ -z $armed ]] || echo "$BASH_COMMAND" >> noted; armed=; }
                    arm() { armed=yes; }; PROMPT_COMMAND=arm; trap 'note "$_" # it'\''s last' DEBUG"#;
    world.append(".bashrc", &format!("{script}\n"));
    let _term = world.open("t", "bash");
    assert_eq!(world.send(&["--to", "t", "--wait", "true word; echo $_"]).exits(0).out, "word\n");
    world.send(&["--to", "t", "--wait", "false"]).exits(5);
    assert_eq!(world.read("noted"), "true word\nfalse\n");
}
