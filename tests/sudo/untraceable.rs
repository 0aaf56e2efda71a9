//! Programs that Linux does not let the user see into.

use crate::{account::*, support::*};
use serde_json::json;

/// Nobody may trace a program whose file they cannot read. The kernel refuses just as it does for `ptrace_scope`.
#[test]
fn a_program_that_cannot_be_traced_is_not_taken_to_read() {
    for shown in ["> ", "Running migrations: "] {
        let world = new_world();
        world.run("install", &["-m", "111", "/bin/sleep", "sealed"]).exits(0);
        let term = world.open("t", "bash");
        term.types(&format!("printf '{shown}'; ./sealed 99\r"));
        until_equal(|| term.cursor_line(), shown);
        assert_has(&world.settled("t"), json!({"program": "sealed", "state": "running"}));
    }
}
