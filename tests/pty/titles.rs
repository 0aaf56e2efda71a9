//! The branch in titles, and titles whose settings change.

use crate::support::*;

const CONFIG: &str = ".config/nexus/config.toml";
const NAME: &str = "#{window_name}";

fn git(world: &World, words: &str) -> String {
    let options = ["-C", "repo", "-c", "user.name=n", "-c", "user.email=n@example.invalid"];
    world.run("git", &[&options[..], &words.split(' ').collect::<Vec<_>>()].concat()).exits(0).out.trim().into()
}

#[test]
fn the_title_has_the_branch_of_the_foreground_folder() {
    let world = World::new();
    world.write(CONFIG, "title.format = '{dir}[{branch}]'");
    world.write("repo/sub/file", "");
    world.write("plain/file", "");
    for words in ["init -b first", "commit --allow-empty -m one", "worktree add -b fix/#{pid}#1 ../tree"] {
        git(&world, words);
    }
    let tmux = Tmux::start(&world, &["nexus-shell"]);
    tmux.types("%0", "cd repo/sub");
    tmux.until("%0", NAME, "sub[first]");
    // These happen outside the terminal.
    git(&world, "checkout -b second");
    tmux.until("%0", NAME, "sub[second]");
    git(&world, "checkout --detach");
    tmux.until("%0", NAME, &format!("sub[{}]", &git(&world, "rev-parse HEAD")[..7]));

    tmux.types("%0", "cd ~/tree");
    tmux.until("%0", NAME, "tree[fix/♯{pid}♯1]");
    tmux.types("%0", "cd ~/plain");
    tmux.until("%0", NAME, "plain[]");
    tmux.types("%0", "git init -b new");
    tmux.until("%0", NAME, "plain[new]");
}

#[test]
fn a_window_name_follows_the_settings_and_is_handed_back() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["nexus-shell --name t"]);
    tmux.until("%0", NAME, "🟢 t:bash");
    world.write(CONFIG, "title.format = '{name} is {state}'");
    tmux.until("%0", NAME, "t is idle");
    world.write(CONFIG, "title.tmux = false");
    until_equal(|| tmux.run(&["show-options", "-w", "-t", "%0"]), "");
    tmux.until("%0", "#{@nexus_title}", "🟢 t:bash");
}

#[test]
fn a_window_shows_a_given_name_and_no_number() {
    let world = World::new();
    let tmux = Tmux::start(&world, &["nexus-shell"]);
    tmux.until("%0", NAME, "🟢 bash");
    world.nexus(&["name", "api", "--to", "1"]).exits(0);
    tmux.until("%0", NAME, "🟢 api:bash");
}

#[test]
fn the_terminals_own_title_can_be_turned_on_and_off() {
    let world = World::new();
    let term = world.open("t", "bash");
    world.write(CONFIG, "title.terminal = true");
    term.receives("\x1b[22;2t\x1b]2;🟢 t:bash\x07".as_bytes());
    world.remove(CONFIG);
    term.receives(b"\x1b[23;2t");
}

#[test]
fn doctor_names_unknown_placeholders() {
    let world = World::new();
    world.write(CONFIG, "title.format = '{icon} {brnach} {} {branch}'");
    let said = world.nexus(&["doctor"]).exits(1).out;
    assert!(said.contains("unknown {brnach}") && said.matches("unknown").count() == 1, "{said}");
}
