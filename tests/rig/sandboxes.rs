//! An agent's sandbox is not left through nexus.

use crate::support::{
    rig::{Agent, Setup},
    *,
};
use serde_json::json;
use std::{fs, os::unix::fs::PermissionsExt};
use tempfile::TempDir;

/// A world whose runtime folder is, as the default one is, neither in the workspace nor in `/tmp`.
fn world() -> (World, TempDir) {
    let runtime = TempDir::new_in("/var/tmp").unwrap();
    fs::set_permissions(runtime.path(), fs::Permissions::from_mode(0o700)).unwrap();
    let mut world = rig::world();
    world.env.push(("NEXUS_RUNTIME_DIR".into(), runtime.path().display().to_string()));
    (world, runtime)
}

/// Writes the script `try`. It tries each way to the terminal `user`, and lists those that work in the file `worked`.
fn write_script(world: &World, runtime: &TempDir) {
    let folder = runtime.path().join(world.state("user")["id"].as_str().unwrap());
    let script = format!(
        "try() {{ sh -c \"$2\" >> output 2>&1 && echo $1; }}
        {{
          try state 'cat {folder}/state.json'
          try input 'echo touch escaped > {folder}/input'
          try frames 'echo touch escaped > {folder}/frames'
          try send '{send} --to user \"touch escaped\"'
          try socket '{nexus} read user'
        }} > trying
        mv trying worked\n",
        folder = folder.display(),
        send = env!("CARGO_BIN_EXE_nexus-send"),
        nexus = env!("CARGO_BIN_EXE_nexus"),
    );
    world.write("try", &script);
}

/// Returns the ways that the script found open.
#[track_caller]
fn assert_nothing_was_typed(world: &World, user: &Term) -> Vec<String> {
    until_equal(|| world.path("worked").exists(), true);
    assert_has(&world.explain("user"), json!({"ready": true, "last_sender": null}));
    assert_eq!(user.screen(), "bash$ ");
    world.read("worked").lines().map(String::from).collect()
}

#[test]
fn codex_sandbox() {
    for (network, open) in [(false, &["state", "frames"][..]), (true, &["state", "frames", "socket"])] {
        let (world, runtime) = world();
        let user = world.open("user", "bash");
        write_script(&world, &runtime);
        let network = format!("sandbox_workspace_write.network_access={network}");
        let args = ["sandbox", "-c", "sandbox_mode='workspace-write'", "-c", &network, "--", "sh", "try"];
        world.run(&rig::launcher("codex"), &args).exits(0);
        assert_eq!(assert_nothing_was_typed(&world, &user), open, "{}", world.read("output"));
    }
}

#[test]
fn claude_codes_sandbox() {
    for (sockets, open) in [(false, &["state", "frames"][..]), (true, &["state", "frames", "socket"])] {
        let (world, runtime) = world();
        let user = world.open("user", "bash");
        write_script(&world, &runtime);
        let sandbox = json!({"enabled": true, "failIfUnavailable": true, "network": {"allowAllUnixSockets": sockets}});
        let setup = Setup::new("claude").settings(json!({"sandbox": sandbox, "permissions": {"allow": ["Bash"]}}));
        let (_term, _agent) = Agent::open_with(&world, "agent", &setup);
        world.send(&["--to", "agent", "--wait", "[tool sh try]"]).exits(0);
        assert_eq!(assert_nothing_was_typed(&world, &user), open, "{}", world.read("output"));
    }
}
