//! A panic in the screen that lays out a task's output.

use crate::support::*;
use serde_json::json;

#[test]
fn the_task_runs_on_and_its_record_tells_of_the_loss() {
    let mut world = World::new();
    world.env.push(("NEXUS_PANIC_ON".into(), "boom".into()));
    let script = "await() { until [ -e $1 ]; do sleep 0.02; done; }; \
                  echo before; await 1; echo boom; await 2; echo after; exit 3";
    let id = world.task(&[], script);
    let so_far = || world.nexus(&["output", &id, "--no-block"]).out;
    until_equal(so_far, "before\n");
    world.write("1", "");
    until_equal(so_far, "before\n[nexus: a bug in nexus lost some output here]\n");
    assert_eq!(world.record(&id)["status"], "running");
    world.write("2", "");

    let output = "before\n[nexus: a bug in nexus lost some output here]\nafter";
    assert_has(&world.output(&id).json(), json!({"output": output, "truncated": true}));
    assert_has(&world.record(&id), json!({"status": "failed", "exit_code": 3, "reason": null, "lost_to_bug": true}));
}
