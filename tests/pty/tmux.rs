//! Window names and pane options, in a private tmux server with the default configuration.

use crate::support::*;
use serde_json::json;

const NAME: &str = "#{window_name}";

fn wrapped_world() -> World {
    let world = World::new();
    world.add_init_line("bash");
    world.write(".bash_profile", ". ~/.bashrc\n");
    world
}

#[test]
fn the_window_name_follows_the_most_urgent_pane() {
    let world = wrapped_world();
    std::fs::create_dir(world.path("sub")).unwrap();
    let tmux = Tmux::start(&world, &[]);
    tmux.until("%0", NAME, "🟢 bash");
    tmux.types("%0", "cd sub; sleep 100");
    tmux.until("%0", "#{window_name} #{@nexus_state} #{@nexus_program}", "🟡 sleep running sleep");

    tmux.run(&["split-window", "-t", "%0", "-c", "#{pane_current_path}"]);
    tmux.until("%0", "#{pane_current_path}", world.path("sub").to_str().unwrap());
    world.until("2", json!({"tmux_pane": "%1", "ready": true}));
    tmux.until("%1", "#{window_name} #{@nexus_state}", "🟡 sleep idle");
    tmux.types("%1", "rm -i ~/.bashrc");
    tmux.until("%0", NAME, "🔴 rm");
    tmux.run(&["kill-pane", "-t", "%1"]);
    tmux.until("%0", NAME, "🟡 sleep");
    tmux.run(&["send-keys", "-t", "%0", "C-c"]);
    tmux.until("%0", NAME, "🟢 bash");
}

#[test]
fn a_chosen_name_is_kept_and_an_automatic_one_comes_back() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[title]\nformat = \"{icon}{name}:{dir}\"\nicons = \"plain\"\n");
    std::fs::create_dir(world.path("#(touch x)#{pid};")).unwrap();
    let tmux = Tmux::start(&world, &["bash"]);
    tmux.run(&["new-window", "-n", "mine", "nexus-shell --name b"]);
    tmux.until("%1", "#{window_name} #{@nexus_state}", "mine idle");

    tmux.types("%0", "cd ./#*; nexus-shell --name a");
    tmux.until("%0", NAME, "+a:♯(touch x)♯{pid}");
    tmux.types("%0", "exit");
    tmux.until("%0", "#{window_name}#{@nexus_state}", "bash");
    until_equal(|| tmux.run(&["show-options", "-w", "-t", "%0"]), "");
    tmux.until("%1", NAME, "mine");
}

#[test]
fn each_pane_is_wrapped_once_also_when_tmux_starts_inside_nexus() {
    let world = wrapped_world();
    let outer = world.open("outer", "bash");
    let tmux = Tmux(&world);
    outer.types(&format!("tmux {}\r", Tmux::NEW_SESSION.join(" ")));
    world.until("1", json!({"tmux_pane": "%0", "ready": true, "hooked": true}));
    tmux.run(&["set-option", "-g", "default-shell", NEXUS_SHELL, ";", "new-window"]);
    world.until("2", json!({"tmux_pane": "%1", "ready": true, "hooked": true}));
    world.until("outer", json!({"kind": "remote", "program": "tmux", "ready": false}));

    world.send(&["--all", "--wait", "echo x >> count"]).exits(0);
    assert_eq!((world.read("count"), world.states().len()), ("x\nx\n".into(), 3));
}

#[test]
fn the_documented_lines_see_the_program_with_and_without_nexus() {
    let world = World::new();
    let page = include_str!("../../docs/tmux.md");
    let blocks: String = page.split("```tmux\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    world.write("tmux.conf", &blocks);
    world.write(".vimrc", "nnoremap <C-h> :call writefile([$TMUX_PANE], 'seen', 'a')<CR>\n");
    let tmux = Tmux::start(&world, &["nexus-shell", ";", "source-file", "tmux.conf"]);
    let client = Term::spawn(world.command("tmux", &["-u", "attach"]));
    for (pane, command) in [("%1", "nexus-shell"), ("%2", "bash")] {
        tmux.run(&["split-window", "-h", command]);
        tmux.types(pane, "vim");
        tmux.until(pane, "#{E:@program}", "vim");
        client.shows("~");
        client.types("\x08");
        until("vim gets the key", || world.read("seen").contains(pane).then_some(()).ok_or(client.screen()));
        tmux.types(pane, ":q");
        tmux.until(pane, "#{E:@program}", "bash");
        client.types("\x08");
        tmux.until(pane, "#{pane_active}", "0");
    }
    // tmux takes keys that come quickly for a paste.
    tmux.run(&["set", "-g", "assume-paste-time", "0", ";", "new-window", "-d", "nexus-shell --name asks"]);
    let pane = world.ready("asks")["tmux_pane"].as_str().unwrap().to_string();
    world.send(&["--to", "asks", "read -s x"]).exits(0);
    client.shows("🔴1");
    client.types("\x02J");
    tmux.until(&pane, "#{window_active}", "1");
    client.shows("asks bash blocked");
    client.types("\x02p\x02N");
    client.shows("1 blocked");
    client.types("g\r");
    tmux.until(&pane, "#{window_active}", "1");
    until_equal(|| client.screen().contains("1 blocked"), false);
}

#[test]
fn outside_tmux_titles_are_opt_in() {
    let world = World::new();
    let quiet = world.running("quiet", "sleep 0.2", json!({"ready": true, "last_exit": 0}));
    assert!(!quiet.bytes().windows(4).any(|bytes| bytes == b"\x1b]2;"));
    world.write(".config/nexus/config.toml", "[title]\nterminal = true\n");
    let term = world.running("t", "sleep 100", json!({"program": "sleep"}));
    term.receives("\x1b]2;🟡 t:sleep\x07".as_bytes());
    term.types("\x03");
    world.ready("t");
    term.types("exit\r");
    term.receives(b"\x1b[23;2t");
}
