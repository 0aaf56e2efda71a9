//! `nexus setup`.

use crate::support::*;
use serde_json::json;
use std::{
    collections::BTreeMap,
    fs::{self, Permissions},
    os::unix::fs::{MetadataExt, PermissionsExt, symlink},
    path::{Path, PathBuf},
};

const BLOCK_START: &str = "# >>> nexus for";
const SYSTEM_PATH: &str = "/usr/bin:/bin";

/// No AI CLI of this machine's is on its PATH, and `bin` in its home is.
fn world() -> World {
    let mut world = World::new();
    let built = Path::new(NEXUS_SHELL).parent().unwrap();
    let path = format!("{}:{}:{SYSTEM_PATH}", world.path("bin").display(), built.display());
    world.env.push(("PATH".into(), path));
    world
}

#[track_caller]
fn setup(world: &World, args: &[&str]) -> Ran {
    world.nexus(&[&["setup"], args].concat())
}

/// Every entry below a folder: its mode, and its bytes or where it leads.
fn snapshot(folder: &Path) -> BTreeMap<PathBuf, String> {
    let mut entries = BTreeMap::new();
    for entry in fs::read_dir(folder).unwrap().flatten() {
        let (path, found) = (entry.path(), entry.metadata().unwrap());
        if found.is_dir() {
            entries.extend(snapshot(&path));
        }
        let content = if found.is_file() { fs::read(&path).unwrap_or_default() } else { Vec::new() };
        let target = fs::read_link(&path).ok();
        entries.insert(path, format!("{:o} {target:?} {}", found.mode(), content.escape_ascii()));
    }
    entries
}

/// Starts a shell as a terminal would, and waits until nexus has wrapped it.
#[track_caller]
fn new_terminal(world: &World, shell: &str, args: &[&str]) -> Term {
    let term = Term::spawn(world.command(shell, args));
    world.until("1", json!({"pid": term.pid(), "ready": true, "hooked": true}));
    term
}

#[test]
fn a_new_terminal_is_wrapped_and_completes_and_undoing_ends_that() {
    for_each_shell(|shell| {
        let mut world = world();
        world.env.push(("SHELL".into(), format!("/usr/bin/{shell}")));
        world.append(".zshrc", "autoload -Uz compinit && compinit -u\n");
        let rc_before = world.read(&World::rc_file(shell));
        setup(&world, &["--yes"]).exits(0);

        let rc = world.read(&World::rc_file(shell));
        let block = rc.strip_suffix(&rc_before).unwrap();
        assert!(block.lines().count() == 3 && block.lines().all(|line| line.len() <= 120), "{block}");
        let report = world.nexus(&["doctor"]).exits(0).out;
        assert!(report.contains("with the block from `nexus setup`") && !report.contains('!'), "{report}");

        let term = new_terminal(&world, shell, &[]);
        assert_eq!(world.send(&["--all", "--wait", "expr 6 + 36"]).exits(0).out, "42\n");
        term.types("nexus-send --require-a\t");
        term.shows("--require-all");

        setup(&world, &["--undo"]).exits(0);
        let plain = Term::spawn(world.command(shell, &[]));
        plain.has_working_shell();
        assert_eq!(world.states().len(), 1);
    });
}

#[test]
fn a_login_bash_is_wrapped_too_and_sh_can_still_read_the_profile() {
    let world = world();
    setup(&world, &["--yes"]).exits(0);
    assert_eq!(world.run("dash", &["-eu", ".profile"]).exits(0).err, "");
    assert_eq!(world.run("bash", &["-euc", ". ~/.bashrc; echo script"]).exits(0).out, "script\n");
    new_terminal(&world, "bash", &["--login"]);
}

#[test]
fn twice_changes_nothing_and_undoing_gives_every_byte_back() {
    let contents: [Option<&[u8]>; 7] = [
        None,
        Some(b""),
        Some(b"alias a=b\n"),
        Some(b"alias a=b"),
        Some(b"# one\r\n# two\r\n"),
        Some(b"\xef\xbb\xbf# marked\n"),
        Some(b"#!/bin/sh\n# caf\xe9\n\n\n"),
    ];
    let files = [".bashrc", ".zshrc", ".config/fish/config.fish", ".tmux.conf"];
    for content in contents {
        let world = world();
        for file in files {
            match content {
                Some(bytes) => fs::write(world.path(file), bytes).unwrap(),
                None => drop(fs::remove_file(world.path(file))),
            }
        }
        let (before, all) = (snapshot(&world.home), ["bash", "zsh", "fish", "--tmux", "--yes"]);
        setup(&world, &all).exits(0);
        for file in files {
            assert_eq!(world.read(file).matches(BLOCK_START).count(), 1, "{file}");
        }
        let after = snapshot(&world.home);
        assert!(setup(&world, &all).exits(0).out.contains("Nothing has changed."));
        assert_eq!(snapshot(&world.home), after);

        setup(&world, &["--undo"]).exits(0);
        assert_eq!(snapshot(&world.home), before);
        assert!(setup(&world, &["--undo"]).exits(0).out.contains("nothing to undo"));
    }
}

#[test]
fn a_dry_run_shows_the_block_and_changes_nothing() {
    let world = world();
    let (before, rc_before) = (snapshot(&world.home), world.read(".bashrc"));
    let shown = setup(&world, &["--dry-run"]).exits(0).out;
    assert_eq!(snapshot(&world.home), before);

    setup(&world, &["--yes"]).exits(0);
    assert!(world.read(".bashrc").replace(&rc_before, "").lines().all(|line| shown.contains(line)), "{shown}");
    assert!(shown.contains("~/.tmux.conf") && !world.path(".tmux.conf").exists());
    let after = snapshot(&world.home);
    assert!(setup(&world, &["--undo", "--dry-run"]).exits(0).out.contains("~/.bashrc"));
    assert_eq!(snapshot(&world.home), after);
}

#[test]
fn each_step_is_asked_and_no_answer_is_no_consent() {
    let world = world();
    let before = snapshot(&world.home);
    assert!(setup(&world, &[]).exits(1).err.contains("--yes"));
    assert_eq!(snapshot(&world.home), before);

    let mut term = Term::spawn_with(world.command("nexus", &["setup"]), 120, 60, "");
    term.shows("[Y/n]");
    assert_eq!(snapshot(&world.home), before);
    // The file is edited while the question is open. Then: wrap, no completions, and tmux's default.
    world.append(".bashrc", "alias late=true\n");
    term.types("what\r\rN\r\r");
    assert!(term.exit_status().success());
    assert!(world.read(".bashrc").starts_with(BLOCK_START) && world.read(".bashrc").ends_with("late=true\n"));
    assert!(!world.path(".local/share/bash-completion").exists() && !world.path(".tmux.conf").exists());
}

#[test]
fn links_and_modes_stay_as_they_are() {
    let world = world();
    fs::create_dir(world.path("dotfiles")).unwrap();
    fs::rename(world.path(".bashrc"), world.path("dotfiles/bashrc")).unwrap();
    fs::set_permissions(world.path("dotfiles/bashrc"), Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/bashrc", world.path(".bashrc")).unwrap();
    symlink("dotfiles/not yet there", world.path(".tmux.conf")).unwrap();
    fs::hard_link(world.path(".zshrc"), world.path("dotfiles/zshrc")).unwrap();
    let before = snapshot(&world.home);

    setup(&world, &["bash", "zsh", "--tmux", "--yes"]).exits(0);
    assert!(world.path(".bashrc").is_symlink() && world.path(".tmux.conf").is_symlink());
    for file in ["bashrc", "zshrc", "not yet there"] {
        assert!(world.read(&format!("dotfiles/{file}")).starts_with(BLOCK_START), "{file}");
    }
    assert_eq!(fs::metadata(world.path(".bashrc")).unwrap().mode() & 0o777, 0o640);
    setup(&world, &["--undo"]).exits(0);
    assert_eq!(snapshot(&world.home), before);
}

#[test]
fn a_read_only_rc_file_is_left_with_the_cause_and_the_rest_is_done() {
    let world = world();
    let rc = world.read(".zshrc");
    fs::set_permissions(world.path(".zshrc"), Permissions::from_mode(0o444)).unwrap();
    let ran = setup(&world, &["zsh", "--yes"]).exits(3);
    assert!(ran.err.contains("~/.zshrc is read-only"), "{ran:?}");
    assert_eq!(world.read(".zshrc"), rc);

    // The user does as the message says.
    let line = ran.out.lines().find(|line| line.contains("ZSH_NAME")).unwrap();
    world.remove(".zshrc");
    world.write(".zshrc", &format!("{line}\n{rc}"));
    new_terminal(&world, "zsh", &[]);
}

#[test]
fn undoing_keeps_the_users_edits_completions_and_worktrees() {
    let world = world();
    let (rc, own_completions) = (world.read(".bashrc"), ".local/share/bash-completion/completions/nexus");
    world.write(own_completions, "# mine\n");
    assert!(setup(&world, &["--yes"]).exits(0).out.contains("stays as it is"));
    world.write(".bashrc", &format!("above\n{}below\n", world.read(".bashrc").replace("# <<<", "inside\n# <<<")));
    world.append(".profile", "later\n");
    world.write(".local/share/nexus/worktrees/api/one/work", "not committed");
    fs::create_dir(world.path(".local/share/nexus/worktrees/empty")).unwrap();

    setup(&world, &["--undo"]).exits(0);
    assert_eq!(world.read(".bashrc"), format!("above\ninside\n{rc}below\n"));
    assert_eq!(world.read(".profile"), "later\n");
    assert_eq!(world.read(own_completions), "# mine\n");
    assert_eq!(world.read(".local/share/nexus/worktrees/api/one/work"), "not committed");
    assert!(world.path(".local/share/nexus/worktrees/empty").exists());
}

#[test]
fn the_line_from_init_stays_and_gets_no_block_beside_it() {
    for_each_shell(|shell| {
        let world = world();
        world.add_init_line(shell);
        let rc = world.read(&World::rc_file(shell));
        assert!(setup(&world, &[shell, "--yes"]).exits(0).out.contains("which stays"));
        assert_eq!(world.read(&World::rc_file(shell)), rc);
        setup(&world, &["--undo"]).exits(0);
        new_terminal(&world, shell, &[]);
    });
}

#[test]
fn programs_in_an_odd_folder_get_onto_the_path_and_are_not_missed_once_they_are_gone() {
    for_each_shell(|shell| {
        let mut world = world();
        world.env.push(("PATH".into(), SYSTEM_PATH.into()));
        world.env.push(("XDG_DATA_HOME".into(), world.path("my \"data\" `touch ran`").display().to_string()));
        let folder = world.path("it's $(touch ran) *");
        fs::create_dir(&folder).unwrap();
        let built = [NEXUS_SHELL, env!("CARGO_BIN_EXE_nexus"), env!("CARGO_BIN_EXE_nexus-send")];
        world.run("cp", &[&built[..], &[folder.to_str().unwrap()]].concat()).exits(0);
        world.run(folder.join("nexus").to_str().unwrap(), &["setup", shell, "--yes"]).exits(0);

        let term = new_terminal(&world, shell, &[]);
        assert!(world.send(&["--all", "--wait", "nexus-send --version"]).exits(0).out.starts_with("nexus-send "));
        drop(term);
        fs::remove_dir_all(folder).unwrap();
        let plain = Term::spawn(world.command(shell, &[]));
        plain.has_working_shell();
        assert!(!plain.screen().contains("nexus") && !world.path("ran").exists(), "{}", plain.screen());
        let report = world.nexus(&["doctor"]).exits(0).out;
        assert!(report.contains("run `nexus setup`"), "{report}");
    });
}

#[test]
fn zshs_own_folder_is_used_though_it_is_not_exported() {
    let world = world();
    world.append(".zshenv", "echo noise; ZDOTDIR=~/.config/zsh\n");
    world.write(".config/zsh/.zshrc", "");
    setup(&world, &["zsh", "--yes"]).exits(0);
    assert!(world.read(".config/zsh/.zshrc").starts_with(BLOCK_START) && !world.read(".zshrc").contains("nexus"));
    new_terminal(&world, "zsh", &[]);
}

#[test]
fn another_shell_or_a_damaged_record_is_named_with_the_remedy() {
    let mut world = world();
    world.env.push(("SHELL".into(), "/bin/dash".into()));
    assert!(setup(&world, &["--yes"]).exits(2).err.contains("your shell is /bin/dash"));

    let rc = world.read(".bashrc");
    setup(&world, &["bash", "--yes"]).exits(0);
    world.write(".local/share/nexus/setup.json", "{");
    assert!(setup(&world, &["--undo"]).exits(1).err.contains("setup.json is damaged; remove it"));
    world.remove(".local/share/nexus/setup.json");
    setup(&world, &["--undo"]).exits(0);
    assert_eq!(world.read(".bashrc"), rc);
}

#[test]
fn tmux_reads_its_block_which_is_the_manuals_and_the_users_settings_win() {
    let world = world();
    world.write(".config/tmux/tmux.conf", "set -g status-interval 9\n");
    setup(&world, &["--tmux", "--yes"]).exits(0);
    for line in world.read(".config/tmux/tmux.conf").lines().skip(1).take_while(|line| !line.starts_with('#')) {
        assert!(include_str!("../../docs/tmux.md").contains(line), "{line}");
    }
    let tmux = Tmux::start(&world, &["sh"]);
    tmux.run(&["source-file", ".config/tmux/tmux.conf"]);
    assert!(tmux.run(&["list-keys", "-T", "prefix", "N"]).contains("nexus top --popup"));
    assert_eq!(tmux.run(&["show-options", "-gv", "status-interval"]), "9");
}

#[test]
fn the_mcp_server_is_added_only_on_request_and_only_ours_is_removed() {
    let world = world();
    assert!(setup(&world, &["--mcp", "--yes"]).exits(1).err.contains("neither claude nor codex"));
    let client = r#"#!/bin/sh
case $2 in get) test -e "$0.server" ;; add) echo "$*" > "$0.server" ;; remove) rm "$0.server" ;; esac
"#;
    world.write("client", client);
    for name in ["bin/claude", "bin/codex"] {
        world.run("install", &["-D", "client", name]).exits(0);
    }
    world.write("bin/codex.server", "the user's own");
    setup(&world, &["--yes"]).exits(0);
    assert!(!world.path("bin/claude.server").exists());

    setup(&world, &["--mcp", "--yes"]).exits(0);
    let added = format!("mcp add --scope user nexus -- {} mcp --max-wait 10m\n", env!("CARGO_BIN_EXE_nexus"));
    assert_eq!(world.read("bin/claude.server"), added);
    setup(&world, &["--undo"]).exits(0);
    assert!(!world.path("bin/claude.server").exists());
    assert_eq!(world.read("bin/codex.server"), "the user's own");
}
