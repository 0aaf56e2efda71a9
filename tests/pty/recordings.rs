//! `nexus record` and `nexus replay`, and the recordings that cover each profile.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::fs;

fn rows(json_lines: &str) -> Vec<Value> {
    json_lines.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

fn replay(world: &World, file: &str, more: &[&str]) -> Vec<Value> {
    rows(&world.nexus(&[&["replay", file, "--json"], more].concat()).exits(0).out)
}

/// The labelled spans of a recording, each with the verdicts that held during it.
fn spans<'a>(cast: &[Value], verdicts: &'a [Value]) -> Vec<(String, Vec<&'a Value>)> {
    let marks: Vec<_> = cast.iter().filter(|event| event[1] == "m").collect();
    let during = |start: f64, end: f64| {
        let first = verdicts.iter().rposition(|verdict| verdict["time"].as_f64() <= Some(start)).unwrap();
        verdicts[first..].iter().take_while(|verdict| verdict["time"].as_f64() < Some(end)).collect()
    };
    marks
        .windows(2)
        .map(|pair| {
            (pair[0][2].as_str().unwrap().into(), during(pair[0][0].as_f64().unwrap(), pair[1][0].as_f64().unwrap()))
        })
        .collect()
}

#[test]
fn each_agents_recordings_replay_to_their_labels() {
    let world = World::new();
    let self_reports = regex::Regex::new(r"\\u001b\](0|2|7501|9;4);[^\\]*(\\u0007|\\u001b\\\\)").unwrap();
    let files: Vec<_> = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings"))
        .unwrap()
        .flatten()
        .map(|file| file.path())
        .collect();
    assert!(files.len() >= 5);
    for path in files {
        let text = fs::read_to_string(&path).unwrap();
        let cast = rows(&text);
        let agent = cast[0]["agent"].as_str().unwrap();
        for (variant, text) in
            [("as recorded", text.clone()), ("without titles and reports", self_reports.replace_all(&text, "").into())]
        {
            world.write("cast", &text);
            let verdicts = replay(&world, "cast", &["--program", agent]);
            for (label, during) in spans(&cast, &verdicts).into_iter().filter(|span| span.0 != "unsure") {
                let context = format!("{path:?} {variant}, {label}: {during:?}");
                assert!(label == "waiting" || during.iter().all(|verdict| verdict["ready"] == false), "{context}");
                let named = match label.as_str() {
                    "starting" => json!({"state": "thinking"}),
                    "draft" => json!({"state": "waiting", "draft": true}),
                    state => json!({"state": state, "ready": state == "waiting"}),
                };
                assert!(during.last().is_some_and(|last| has(last, &named)), "{context}");
            }
        }
        if agent != "aider" {
            assert!(
                replay(&world, "cast", &["--program", "unheard-of"]).iter().all(|verdict| verdict["ready"] == false),
                "{path:?}"
            );
        }
    }
}

#[test]
fn a_recording_replays_to_the_live_states_and_holds_no_password() {
    let world = World::new();
    let term = world.open("t", "bash");
    let recorder = world.command("nexus", &["record", "t", "t.cast"]).spawn().unwrap();
    until("recording starts", || world.read("t.cast").contains("\"k\"").then_some(()).ok_or(String::new()));
    for (keys, state) in [
        ("read -sp 'Word ' x\r", json!({"state": "blocked"})),
        ("hunter2\r", json!({"ready": true})),
        ("python3\r", json!({"state": "waiting", "ready": true})),
        ("\x04", json!({"state": "idle", "ready": true})),
        ("fake keys 'Password: '\r", json!({"state": "blocked"})),
    ] {
        term.types(keys);
        world.until("t", state);
    }
    term.types("swordfish");
    until("the stars are recorded", || {
        world.read("t.cast").contains("*****").then_some(()).ok_or(world.read("t.cast"))
    });
    signal(&recorder.id().into(), Signal::SIGINT);
    Ran::wait_for(recorder).exits(0);

    let cast = world.read("t.cast");
    assert!(cast.contains(r#""i","python3""#) && !cast.contains("hunter2") && !cast.contains("swordfish"), "{cast}");
    let verdicts = replay(&world, "t.cast", &[]);
    let mut states: Vec<_> =
        verdicts.iter().filter(|v| v["ready"] == true || v["state"] == "blocked").map(|v| &v["state"]).collect();
    states.dedup();
    assert_eq!(states, ["idle", "blocked", "idle", "waiting", "idle", "blocked"], "{verdicts:#?}");
    assert!(world.nexus(&["record", "t", "t.cast"]).exits(1).err.contains("exists"));
}

#[test]
fn a_bad_recording_is_refused_with_its_line() {
    let world = World::new();
    world.write("cast", "{\"version\": 2, \"width\": 80, \"height\": 24}\r\n[0.1, \"o\", \"tool> \"]\r\n");
    assert_has(
        replay(&world, "cast", &["--program", "tool"]).last().unwrap(),
        json!({"state": "waiting", "ready": true}),
    );
    world.append("cast", "[0.2, \"o\"");
    assert!(world.nexus(&["replay", "cast"]).exits(1).err.contains("line 3"));
}

fn replayed(world: &World, lines: &[String]) -> Vec<Value> {
    world.write("cast", &lines.join("\n"));
    replay(world, "cast", &[])
}

#[test]
fn an_agent_that_starts_its_servers_just_after_it_has_reported_idle_is_ready_only_once() {
    let world = World::new();
    let at_rest =
        "\x1b[?2004h\x1b]7501;state=idle:app=codex\x1b\\› Ask Codex to do anything\r\n\r\n  model · /tmp\x1b[1;3H";
    let events = [(0.1, at_rest), (0.45, "\x1b]0;⠋ tmp\x07"), (0.55, "\x1b]0;tmp\x07"), (5.0, "")];
    let mut lines = vec![json!({"version": 2, "width": 80, "height": 24, "command": "codex"}).to_string()];
    lines.extend(events.map(|(time, output)| json!([time, "o", output]).to_string()));
    let verdicts = replayed(&world, &lines);
    let mut readiness: Vec<_> = verdicts.iter().map(|verdict| verdict["ready"] == true).collect();
    readiness.dedup();
    assert_eq!(readiness, [false, true], "{verdicts:#?}");
}

#[test]
fn both_versions_of_asciicast_give_the_same_states() {
    let world = World::new();
    let recording = |header: &str, times: [f64; 3]| {
        let events = times.iter().zip([("o", "tool> "), ("i", "x"), ("o", "x")]);
        let events = events.map(|(time, (code, data))| json!([time, code, data]).to_string());
        replayed(&world, &[header.to_string()].into_iter().chain(events).collect::<Vec<_>>())
    };
    let second = recording(r#"{"version": 2, "width": 40, "height": 9}"#, [0.5, 2.0, 2.25]);
    let third = recording("{\"version\": 3, \"term\": {\"cols\": 40, \"rows\": 9}}\n# a comment", [0.5, 1.5, 0.25]);
    assert!(second.iter().any(|change| change["ready"] == true), "{second:?}");
    assert_eq!(second, third);
}

/// macOS never says whether a program is reading, nor does Linux for one that we may not inspect.
#[test]
fn a_program_with_no_profile_is_ready_only_if_it_is_known_to_read() {
    let world = World::new();
    for reading in [Some(true), None] {
        let header =
            json!({"version": 2, "width": 40, "height": 9, "nexus": {"pid": 1, "name": "sh", "expects_hooks": false}});
        let kernel = json!({"group": 2, "processes": [{"pid": 2, "argv": ["tool"]}], "canonical": true, "echo": true, "reading": reading});
        let lines = [header, json!([0, "k", kernel.to_string()]), json!([0.1, "o", "> "])].map(|line| line.to_string());
        assert_eq!(replayed(&world, &lines).iter().any(|change| change["ready"] == true), reading.is_some());
    }
}

/// Each recording with its agent's name.
fn recordings() -> Vec<(String, String)> {
    let files = fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/recordings")).unwrap().flatten();
    let named = |text: String| (rows(text.lines().next().unwrap())[0]["agent"].as_str().unwrap().to_string(), text);
    files.map(|file| named(fs::read_to_string(file.path()).unwrap())).collect()
}

#[test]
fn with_no_profile_an_agent_is_ready_only_while_it_waits() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "[detect]\nagents = ['gizmo']\n");
    for (agent, text) in recordings() {
        world.write("cast", &text);
        let verdicts = replay(&world, "cast", &["--program", "gizmo"]);
        assert!(verdicts.iter().any(|verdict| verdict["ready"] == true), "{agent}: {verdicts:#?}");
        for (label, during) in spans(&rows(&text), &verdicts) {
            let is_safe = ["waiting", "unsure"].contains(&label.as_str())
                || during.iter().all(|verdict| verdict["ready"] == false);
            assert!(is_safe, "{agent}, {label}: {during:?}");
        }
    }
}

#[test]
fn behind_a_relay_an_agent_is_never_taken_for_another() {
    let world = World::new();
    // aider's prompt is a shell's too.
    for (agent, text) in recordings().into_iter().filter(|(agent, _)| agent != "aider") {
        world.write("cast", &text);
        let verdicts = replay(&world, "cast", &["--program", "ssh"]);
        let ready = verdicts.iter().filter(|verdict| verdict["ready"] == true);
        let mut names: Vec<_> =
            ready.map(|verdict| verdict["reason"].as_str().unwrap().split(':').next().unwrap()).collect();
        names.dedup();
        assert_eq!(names, [&agent]);
    }
}

/// A draft is what keeps `--interrupt` away.
#[test]
fn the_moment_between_two_views_counts_as_a_draft() {
    let world = World::new();
    let profile = format!("{}\n[[view]]\nmatch = '^a view'\n", include_str!("../fake/profile.toml"));
    world.write(".config/nexus/profiles/gizmo.toml", &profile);
    let header = json!({"version": 2, "width": 40, "height": 9, "command": "fake agent"}).to_string();
    let screens = [(0.1, "========\r\n» \x1b7\r\n========\x1b8"), (1.0, "a view"), (2.0, "half"), (2.1, "a view")];
    let events = screens.map(|(time, screen)| json!([time, "o", format!("\x1b[H\x1b[J{screen}")]).to_string());
    let verdicts = replayed(&world, &[&[header], &events[..]].concat());
    let later: Vec<_> = verdicts.iter().filter(|verdict| verdict["time"].as_f64() > Some(1.0)).collect();
    assert!(later.len() == 3 && later.iter().all(|verdict| verdict["draft"] == true), "{verdicts:#?}");
}

/// How many ms after its last paint the fake agent is ready, and stays so. It has reported work, and then prints `ending`.
fn ready_after(keys_during_turn: &str, ending: &str) -> u64 {
    let world = World::new();
    let profile = format!("{}\n[finished]\nabove = '^finished'\n", include_str!("../fake/profile.toml"));
    world.write(".config/nexus/profiles/gizmo.toml", &profile);
    let screen =
        |above: &str, below: &str| format!("\x1b[H\x1b[J{above}\r\n========\r\n» \x1b7\r\n========\r\n{below}\x1b8");
    let (report, last_words) = ending.split_once(' ').unwrap();
    let events = [
        json!({"version": 2, "width": 40, "height": 9, "command": "fake agent"}),
        json!([0.1, "o", screen("", "")]),
        json!([1.0, "o", format!("\x1b]7501;state=working\x07{}", screen("", "busy"))]),
        json!([2.0, "i", keys_during_turn]),
        json!([3.0, "o", format!("\x1b]7501;state={report}\x07")]),
        json!([3.6, "o", screen("", "busy -")]),
        json!([3.7, "o", screen("", "busy /")]),
        json!([3.8, "o", screen("", "busy |")]),
        json!([3.9, "o", screen("", "busy -")]),
        json!([4.0, "o", screen(last_words, "")]),
        // A send has it judged afresh, and so does this.
        json!([4.1, "i", "\x1b[I"]),
    ];
    let verdicts = replayed(&world, &events.map(|event| event.to_string()));
    let is_ready_again = |verdict: &&Value| verdict["ready"] == true && verdict["time"].as_f64() > Some(1.0);
    let time = verdicts.iter().find(is_ready_again).unwrap_or_else(|| panic!("{verdicts:#?}"))["time"].as_f64();
    let mut later = verdicts.iter().filter(|verdict| verdict["time"].as_f64() > time);
    assert!(later.all(|verdict| verdict["ready"] == true), "{verdicts:#?}");
    (time.unwrap() * 1000.0).round() as u64 - 4000
}

#[test]
fn only_a_turn_that_is_reported_and_drawn_as_done_is_believed_sooner() {
    assert_eq!(ready_after("", "done finished"), 40);
    for ending in ["done half a reply", "idle finished", "error finished"] {
        assert_eq!(ready_after("", ending), 160, "{ending}");
    }
    assert_eq!(ready_after("and then this\r", "done finished"), 160);
}
