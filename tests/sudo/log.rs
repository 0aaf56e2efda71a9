//! Whose log a root shell writes.

use crate::{account::*, support::*};
use serde_json::json;

#[test]
fn root_makes_no_log_in_a_state_folder_that_the_user_has_named() {
    let mut world = new_world();
    world.env.push(("NEXUS_STATE_DIR".into(), world.path("state").display().to_string()));
    let _term = world.open("t", "bash");
    let as_root_with_variables = |script: &str| {
        let script = format!(
            "export PATH='{}' NEXUS_RUNTIME_DIR=/run/roots; {script}",
            NEXUS_SHELL.trim_end_matches("/nexus-shell")
        );
        world.run("sudo", &["-nE", "/usr/bin/unshare", "sh", "-c", &script])
    };
    let said = as_root_with_variables("nexus spawn --name r -- /bin/sleep 1000; nexus kill r; nexus log").exits(0).err;
    assert!(said.contains("1 entry was lost from r") && said.contains("belongs to another user"), "{said}");
    assert_eq!(world.run("find", &[".", "!", "-user", "tester"]).exits(0).out, "");

    world.send(&["--to", "t", "--wait", "true"]).exits(0);
    world.logged(json!({"text": "true", "outcome": "done"}));
}
