//! Many agents over MCP, and `nexus skill`.

use crate::support::*;
use serde_json::{Value, json};
use std::fs;

const SPAWN: &str = "spawn_workers";
const INTERACT: &str = "interact_with_terminal";
const ANSWER: &str = "answer_dialog";
const CLOSE: &str = "close_terminals";
const CONFIG: &str = ".config/nexus/config.toml";

fn world_with_agent() -> World {
    let world = World::new();
    world.write(".config/nexus/profiles/gizmo.toml", include_str!("../fake/profile.toml"));
    world
}

/// The values of a field in a list, separated by spaces.
fn each(rows: &Value, pointer: &str) -> String {
    let value = |row: &Value| row.pointer(pointer).and_then(Value::as_str).unwrap_or("-").to_string();
    rows.as_array().unwrap().iter().map(value).collect::<Vec<_>>().join(" ")
}

/// Starts a shell in a new worktree of `api`, and waits for its prompt.
#[track_caller]
fn spawn_shell(mcp: &Mcp, name: &str) {
    mcp.call(SPAWN, json!({"command": "bash", "name": name, "worktree": true, "cwd": "api"}));
    mcp.call("wait_for", json!({"terminal": name, "timeout_ms": 80_000}));
}

/// The result for one terminal.
#[track_caller]
fn close(mcp: &Mcp, name: &str, mut options: Value) -> Value {
    options["terminals"] = json!([name]);
    mcp.call(CLOSE, options)["results"][0].clone()
}

#[test]
fn a_client_starts_workers_compares_them_and_clears_them_away() {
    let world = world_with_agent();
    let repo = Repo::new(&world, "it's an \"api\"");
    world.write("it's an \"api\"/.git/info/exclude", "prompts\npasted\nenters\nfocus\nbusy\n");
    world.write(CONFIG, "[worktree]\nsetup = 'echo noise; cat; touch busy'\n");
    let mcp = Mcp::start(&world, "auto", "");
    let prompt = "--help work $(touch bad)";
    let job = json!({"command": "fake agent", "name": "fix", "count": 3, "worktree": true, "cwd": repo.path, "prompt": prompt});
    let workers = mcp.call(SPAWN, job)["workers"].clone();
    assert_eq!(each(&workers, "/name"), "fix-1 fix-2 fix-3");
    assert_has(&workers[1], json!({"yours": true, "worktree": repo.worktree("fix-2")}));

    let wait = |names: Value, timeout_ms| json!({"terminals": names, "timeout_ms": timeout_ms});
    for name in ["fix-1", "fix-2", "fix-3"] {
        world.until(name, json!({"state": "thinking"}));
        let taken: String = serde_json::from_slice(&fs::read(repo.worktree(name).join("prompts")).unwrap()).unwrap();
        assert_eq!(taken.trim_end(), prompt);
    }
    let none = mcp.call("wait_for_any", wait(json!(["fix-*"]), 50));
    assert_has(&none, json!({"outcome": "timeout", "first": null}));
    assert_eq!(each(&none["others"], "/state"), "thinking thinking thinking");
    let waiting = mcp.begin("wait_for_any", wait(json!(["fix-*"]), 600_000));
    fs::write(repo.worktree("fix-2/new.txt"), "hello\n").unwrap();
    fs::remove_file(repo.worktree("fix-2/busy")).unwrap();
    let first = mcp.result(waiting);
    assert!(first["outcome"] == "done" && first["output"].as_str().unwrap().starts_with("reply of"), "{first}");
    assert_eq!((&first["first"]["name"], each(&first["others"], "/name")), (&json!("fix-2"), "fix-1 fix-3".into()));
    fs::remove_file(repo.worktree("fix-1/busy")).unwrap();
    assert_eq!(mcp.call("wait_for_any", wait(json!(["fix-1", "fix-3"]), 80_000))["first"]["name"], "fix-1");

    let diffs = mcp.call("read_diff", json!({"terminals": ["*"]}))["diffs"].clone();
    assert_eq!(each(&diffs, "/branch"), "fix-1 fix-2 fix-3");
    assert_has(&diffs[0], json!({"files": 0, "diff": ""}));
    assert_has(&diffs[1], json!({"files": 1, "added": 1, "removed": 0, "next_offset": null}));
    assert!(diffs[1]["diff"].as_str().unwrap().ends_with("\n+hello\n"));

    let closed = mcp.call(CLOSE, json!({"terminals": ["fix-*"], "remove_worktree": true}))["results"].clone();
    assert_eq!(each(&closed, "/result"), "closed closed skipped");
    assert_eq!(each(&closed, "/worktree/result"), "removed kept -");
    fs::write(repo.worktree("fix-3/a.txt"), "changed\n").unwrap();
    let forced = close(&mcp, "fix-3", json!({"remove_worktree": true, "force": true}));
    assert_has(&forced["worktree"], json!({"result": "kept", "reason": "it has 1 uncommitted file"}));

    assert_eq!(mcp.call("read_diff", json!({"terminals": ["fix-3"], "stat": true}))["diffs"][0]["removed"], 2);
    let discard = json!({"terminals": ["fix-*"], "remove_worktree": true, "discard_work": true});
    mcp.refuses(CLOSE, discard.clone(), &["name each one"]);
    assert_eq!(close(&mcp, "fix-3", discard)["worktree"]["result"], "removed");
    assert_eq!(repo.branches(), ["fix-2", "main"]);
    assert!(repo.worktree("fix-2/new.txt").exists());
}

#[test]
fn a_prompt_waits_through_a_question_and_the_wait_for_its_reply_does_too() {
    let world = world_with_agent();
    let mcp = Mcp::start(&world, "auto", "");
    let command = "read -p 'Trust this folder? [y/N] ' answer; exec fake agent";
    let worker = mcp.call(SPAWN, json!({"command": command, "name": "w", "prompt": "hello"}))["workers"][0].clone();
    assert_eq!(worker["prompt"]["result"], "queued");
    let wait = json!({"terminals": ["w"], "timeout_ms": 80_000});
    let asked = mcp.call("wait_for_any", wait.clone());
    assert_has(&asked, json!({"outcome": "blocked", "output": null, "others": []}));
    mcp.call(ANSWER, json!({"terminal": "w", "dialog_id": asked["first"]["dialog_id"], "answer": "approve"}));
    assert_has(&mcp.call("wait_for_any", wait), json!({"outcome": "done", "output": "reply of 5 bytes"}));
}

#[test]
fn it_answers_the_dialog_that_it_has_read() {
    let world = world_with_agent();
    let mcp = Mcp::start(&world, "auto", "");
    mcp.call(SPAWN, json!({"command": "fake agent", "name": "w", "prompt": "pick twice"}));
    let wait = || mcp.call("wait_for_any", json!({"terminals": ["w"], "timeout_ms": 80_000}))["first"].clone();
    let answer = |asked: &Value, mut answer: Value| {
        answer["terminal"] = "w".into();
        answer["dialog_id"] = asked["dialog_id"].clone();
        answer
    };
    let first = wait();
    assert_eq!(first["dialog_choices"], json!(["Yes", "Yes, and don't ask again", "No"]));
    for (wrong, words) in [
        (json!({}), "either answer or choice"),
        (json!({"answer": "deny", "choice": 1}), "either answer or choice"),
        (json!({"choice": 0}), "1 to 3"),
        (json!({"answer": "approve", "message": "why"}), "only with a denial"),
    ] {
        mcp.refuses(ANSWER, answer(&first, wrong), &[words]);
    }
    assert_eq!(mcp.call(ANSWER, answer(&first, json!({"choice": 1})))["result"], "approved");
    let second = wait();
    mcp.refuses(ANSWER, answer(&first, json!({"answer": "approve"})), &["Nothing was typed", "has changed"]);
    assert_eq!(mcp.call(ANSWER, answer(&second, json!({"answer": "always"})))["result"], "approved");
    assert_eq!(wait()["ready"], true);

    let third = mcp.call(INTERACT, json!({"terminal": "w", "text": "pick"}));
    let denied = mcp.call(ANSWER, answer(&third, json!({"answer": "deny", "message": "not that"})));
    assert_eq!(denied["result"], "denied");
    assert_eq!(mcp.call("task_output", json!({"task_id": denied["send_id"]}))["output"], "reply of 8 bytes");
    assert_eq!(world.read("chosen"), "123");
}

#[test]
fn the_users_dialogs_take_allow_force_and_a_muted_one_is_never_answered() {
    for (option, refusal) in [("", Some("--allow-force")), ("--allow-force", None)] {
        let world = World::new();
        world.write("file", "");
        let _user = world.running("user", "rm -i file", json!({"state": "blocked"}));
        let mcp = Mcp::start(&world, "auto", option);
        let asked = mcp.call("read_terminal", json!({"terminal": "user"}));
        let approval = json!({"terminal": "user", "dialog_id": asked["dialog_id"], "answer": "approve"});
        world.nexus(&["mute", "--to", "user"]).exits(0);
        mcp.refuses(ANSWER, approval.clone(), &["muted by the user"]);
        world.nexus(&["unmute", "--to", "user"]).exits(0);
        match refusal {
            Some(words) => mcp.refuses(ANSWER, approval, &[words]),
            None => assert_eq!(mcp.call(ANSWER, approval)["result"], "approved"),
        }
        until_equal(|| world.path("file").exists(), refusal.is_some());
    }
}

#[test]
fn a_start_that_fails_says_why_and_leaves_nothing() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    repo.git(&["branch", "taken"]);
    let mcp = Mcp::start(&world, "auto", "");
    for (change, words) in [
        (json!({"command": "echo no licence; exit 7"}), &["No worker has started", "status 7", "no licence"][..]),
        (json!({"command": " "}), &["open_terminal"]),
        (json!({"name": "taken"}), &["branch `taken` already"]),
        (json!({"name": "-D"}), &["name:"]),
        (json!({"base": "--output=bad"}), &["is no commit"]),
        (json!({"base": "main", "worktree": false}), &["set worktree too"]),
        (json!({"cwd": "."}), &["not in a git repository"]),
        (json!({"count": 0}), &["from 1 to 32"]),
        (json!({"count": 33}), &["from 1 to 32"]),
        (json!({"prompt": "a\u{1b}[201~"}), &["prompt:", "control character"]),
        (json!({"setup": "touch bad"}), &["unknown field `setup`"]),
    ] {
        let mut job = json!({"command": "bash", "name": "w", "worktree": true, "cwd": "api"});
        job.as_object_mut().unwrap().extend(change.as_object().unwrap().clone());
        mcp.refuses(SPAWN, job, words);
    }
    mcp.call("open_terminal", json!({"name": "one"}));
    mcp.refuses(SPAWN, json!({"command": "bash", "name": "w", "count": 32}), &["you have 1 ", CLOSE]);
    repo.assert_has_no_worktree();
    assert_eq!((repo.branches().len(), world.states().len()), (2, 2));
}

#[test]
fn a_cancelled_start_is_taken_back() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    world.write(CONFIG, "[worktree]\nsetup = 'touch ~/began; until [ -e ~/go ]; do sleep 0.05; done'\n");
    let mcp = Mcp::start(&world, "auto", "");
    let job = json!({"command": "bash", "name": "w", "worktree": true, "cwd": "api", "outlive_client": true});
    let call = mcp.begin(SPAWN, job);
    until_equal(|| world.path("began").exists(), true);
    mcp.cancel(call);
    // The server reads its calls in order.
    mcp.call("list_terminals", json!({}));
    world.write("go", "");
    until_equal(|| (repo.branches().len(), repo.worktree("w").exists(), world.state("w")), (1, false, Value::Null));
}

#[test]
fn only_workers_that_are_asked_to_outlive_their_client() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let mut mcp = Mcp::start(&world, "auto", "");
    spawn_shell(&mcp, "brief");
    let job =
        json!({"command": "bash", "name": "w", "count": 3, "worktree": true, "cwd": "api", "outlive_client": true});
    assert_has(&mcp.call(SPAWN, job)["workers"][0], json!({"yours": true, "tags": ["mcp-worker"]}));
    for name in ["w-1", "w-2", "w-3"] {
        world.ready(name);
    }
    mcp.call(INTERACT, json!({"terminal": "w-2", "text": "touch new; rm -i a.txt"}));
    mcp.disconnect();
    until_equal(|| world.state("brief"), Value::Null);
    assert!(repo.worktree("brief").exists());
    world.until("w-2", json!({"state": "blocked", "owner": null}));
    world.nexus(&["tag", "--remove", "mcp-worker", "--to", "w-3"]).exits(0);
    mcp.term.types("exit\r");
    until_equal(|| world.state("client"), Value::Null);

    let later = Mcp::start(&world, "auto", "");
    later.refuses(INTERACT, json!({"terminal": "w-2", "keys": "y enter"}), &["Only the user"]);
    later.refuses(CLOSE, json!({"terminals": ["w-2"], "force": true}), &["only without force"]);
    let closed = later.call(CLOSE, json!({"terminals": ["w-*"], "remove_worktree": true}))["results"].clone();
    assert_eq!(each(&closed, "/result"), "closed skipped refused");
    world.nexus(&["answer", "w-2", "deny"]).exits(0);
    world.ready("w-2");
    let kept = close(&later, "w-2", json!({"remove_worktree": true, "discard_work": true}));
    assert!(kept["worktree"]["reason"].as_str().unwrap().contains("you can discard work only"), "{kept}");
    assert_eq!(repo.branches(), ["brief", "main", "w-2", "w-3"]);
}

#[test]
fn the_users_terminals_and_worktrees_are_not_its_to_close() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let _user = world.open("user", "bash");
    repo.spawn("theirs");
    repo.nexus(&["close", "theirs"]).exits(0);
    let mcp = Mcp::start(&world, "auto", "");
    mcp.refuses(CLOSE, json!({"terminals": ["theirs"]}), &["cwd names the repository"]);
    let task = mcp.call("run_command", json!({"command": "sleep 1000", "run_in_background": true}))["task_id"].clone();
    world.until(task.as_str().unwrap(), json!({"task": task}));
    spawn_shell(&mcp, "muted");
    world.nexus(&["mute", "--to", "muted"]).exits(0);
    let words =
        ["Nothing was closed", "--allow-force", "that you are running in", "muted by the user", "use kill_task"];
    mcp.refuses(CLOSE, json!({"terminals": ["*"], "force": true}), &words);
    mcp.refuses("kill_task", json!({"task_id": "muted"}), &["muted by the user"]);
    mcp.refuses(CLOSE, json!({"terminals": []}), &["give 1 to 100"]);

    // The user makes a worktree where one of the client's has been.
    spawn_shell(&mcp, "again");
    repo.nexus(&["close", "again", "--remove-worktree"]).exits(0);
    repo.spawn("again");
    repo.nexus(&["close", "again"]).exits(0);
    mcp.call("open_terminal", json!({"name": "visitor", "cwd": repo.worktree("theirs")}));
    for name in ["visitor", "theirs", "again"] {
        let closed =
            close(&mcp, name, json!({"cwd": "api", "force": true, "remove_worktree": true, "discard_work": true}));
        assert!(closed["worktree"]["reason"].as_str().unwrap().contains("the user's to remove"), "{closed}");
    }
    assert_eq!(repo.branches(), ["again", "main", "muted", "theirs"]);
    assert_eq!(world.state("user")["ready"], true);
}

#[test]
fn with_allow_force_it_closes_what_it_names_and_never_deletes_the_users_work() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let _user = world.running("user", "sleep 1000", json!({"program": "sleep"}));
    repo.spawn("clean");
    fs::write(repo.spawn("dirty").join("new"), "").unwrap();
    let mcp = Mcp::start(&world, "auto", "--allow-force");
    mcp.refuses(CLOSE, json!({"terminals": ["*"], "force": true}), &["name it", "that you are running in"]);
    assert_eq!(close(&mcp, "user", json!({}))["result"], "skipped");
    let all =
        json!({"terminals": ["user", "clean", "dirty"], "force": true, "remove_worktree": true, "discard_work": true});
    assert_eq!(each(&mcp.call(CLOSE, all)["results"], "/result"), "closed closed closed");
    assert_eq!((repo.branches(), world.states().len()), (vec!["dirty".into(), "main".into()], 1));
    assert!(repo.worktree("dirty/new").exists());
}

#[test]
fn a_long_diff_comes_in_pages() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    let lines: String = (0..7000).map(|number| format!("ré {number}\n")).collect();
    for name in ["w-1", "w-2"] {
        fs::write(repo.spawn(name).join("big"), &lines).unwrap();
    }
    let mcp = Mcp::start(&world, "auto", "");
    let both = mcp.call("read_diff", json!({"terminals": ["w-*", "client"]}));
    assert!(both["truncated"] == true && each(&both["diffs"], "/diff").len() <= 30_000);
    assert!(both["failures"][0].as_str().unwrap().contains("not in a git repository"), "{}", both["failures"]);
    mcp.refuses("read_diff", json!({"terminals": ["w-*"], "offset": 10}), &["name one terminal"]);
    mcp.refuses("read_diff", json!({"terminals": ["w-1"], "base": "--output=bad"}), &["is no commit"]);

    let mut pages = Vec::new();
    let mut offset = json!(0);
    while !offset.is_null() {
        let page = mcp.call("read_diff", json!({"terminals": ["w-1"], "offset": offset}))["diffs"][0].clone();
        assert_eq!(page["added"], 7000);
        pages.push(page["diff"].as_str().unwrap().to_string());
        offset = page["next_offset"].clone();
    }
    assert!(pages.len() == 3 && pages.iter().all(|page| page.len() <= 30_000 && page.ends_with('\n')));
    assert_eq!(pages.concat(), repo.nexus(&["diff", "w-1"]).exits(0).out);
}

#[test]
fn a_client_that_only_reads_gets_no_contents_of_files() {
    let world = World::new();
    let repo = Repo::new(&world, "api");
    fs::write(repo.spawn("w").join("keys.txt"), "hunter2\n").unwrap();
    let mcp = Mcp::start(&world, "auto", "--read-only");
    let read = mcp.call("read_diff", json!({"terminals": ["w"], "stat": false})).to_string();
    assert!(read.contains("keys.txt") && read.contains("--read-only") && !read.contains("hunter2"), "{read}");
}

#[test]
fn it_withdraws_its_own_held_text_and_not_the_users() {
    let world = World::new();
    let _user = world.running("user", "until [ -e go ]; do sleep 0.05; done", json!({"ready": false}));
    let mcp = Mcp::start(&world, "auto", "");
    let queue = |text| mcp.call(INTERACT, json!({"terminal": "user", "text": text, "on_busy": "queue", "wait": false}));
    let (regretted, meant) = (queue("touch regretted"), queue("touch meant"));
    assert_has(&meant, json!({"result": "queued", "queued": 2}));
    let theirs = world.send(&["--to", "user", "--queue", "--json", "touch theirs"]).exits(0).about("user");
    let which = |sent: &Value| json!({"send_id": sent["send_id"]});
    mcp.refuses("withdraw_text", which(&theirs), &["queued by the user"]);
    assert_has(&mcp.call("withdraw_text", which(&regretted)), json!({"terminal": "user", "text": "touch regretted"}));
    assert_eq!(mcp.call("task_output", json!({"task_id": regretted["send_id"]}))["status"], "cancelled");

    world.write("go", "");
    until_equal(|| world.path("theirs").exists(), true);
    assert!(world.path("meant").exists() && !world.path("regretted").exists());
    for gone in [which(&meant), which(&regretted), json!({"send_id": "nonsense"})] {
        mcp.refuses("withdraw_text", gone, &["Nothing was withdrawn", "task_output"]);
    }
}

#[test]
fn a_send_that_does_not_wait_returns_the_screen_only_on_request() {
    let world = World::new();
    let mcp = Mcp::start(&world, "auto", "");
    mcp.call("open_terminal", json!({"name": "mine"}));
    let sent = mcp.call(INTERACT, json!({"terminal": "mine", "text": "echo marker; cat", "wait": false}));
    assert_has(&sent, json!({"result": "submitted", "name": "mine", "ready": false}));
    assert!(sent["send_id"].is_string() && sent.get("screen") == Some(&Value::Null), "{sent}");
    for wish in [
        json!({"terminal": "mine", "keys": "a", "wait": false, "screen": true}),
        json!({"terminal": "mine", "keys": "b"}),
    ] {
        assert!(mcp.call(INTERACT, wish)["screen"].as_str().unwrap().contains("marker"));
    }
}

#[test]
fn the_skill_is_installed_as_the_manual_says() {
    let world = World::new();
    let manual = include_str!("../../docs/mcp.md");
    let help = world.nexus(&["skill", "--help"]).exits(0).out;
    for line in manual.lines().filter_map(|line| line.split("  #").next()).filter(|line| line.starts_with("mkdir")) {
        assert!(help.contains(line.trim_end()), "{help}");
        world.run("sh", &["-c", line]).exits(0);
    }
    for folder in [".claude", ".agents"] {
        assert!(world.read(&format!("{folder}/skills/nexus/SKILL.md")).starts_with("---\nname: nexus\n"));
    }
}
