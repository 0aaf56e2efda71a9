//! What must hold in every set-up of a shell.

use crate::support::*;
use serde_json::json;

/// Runs `shell` twice in this world, wrapped by the rc line and plain, and puts both through the same lines.
pub fn holds(world: &World, shell: &str) {
    let flavour = shell.rsplit('/').next().unwrap();
    let rc = World::rc_file(flavour);
    let plain_rc = world.read(&rc);
    world.add_init_line(flavour);
    let wrapped = Term::spawn(world.command(shell, &[]));
    world.until("1", json!({"ready": true, "hooked": true}));
    world.write(&rc, &plain_rc);
    let plain = Term::spawn(world.command(shell, &[]));
    let look_alike = |view: fn(&Term) -> String| {
        until("the screens are equal", || {
            let both = format!("{}\n--- and plain ---\n{}", wrapped.screen().trim_end(), plain.screen().trim_end());
            if view(&wrapped) == view(&plain) { Ok(()) } else { Err(both) }
        });
    };
    look_alike(Term::picture);

    let failing = "sh -c 'echo once >> ran; echo out; exit 3'";
    let sent = world.send(&["--to", "1", "--wait", "--json", failing]).exits(5).about("1");
    assert_has(&sent, json!({"result": "submitted", "output": "out", "exit_code": 3}));
    assert_eq!(world.read("ran"), "once\n");
    assert_eq!(world.nexus(&["history", "--json"]).exits(0).json()[0]["command"], failing);
    plain.types(&if plain.brackets_pastes() {
        format!("\x1b[200~{failing}\x1b[201~\r")
    } else {
        format!("{failing}\r")
    });
    // fish colours a line in the background, and may not get to it before Enter.
    look_alike(if flavour == "fish" { |term| term.screen() + &term.cursor_line() } else { Term::picture });

    let output_of = |text: &str| world.send(&["--to", "1", "--wait", text]).exits(0).out;
    assert_eq!(output_of("echo http://example.invalid/a; echo second"), "http://example.invalid/a\nsecond\n");
    if wrapped.brackets_pastes() {
        assert_eq!(output_of("echo one >> lines\ncat lines"), "one\n");
    }

    // The second recalls the last command.
    for (keys, shown) in [("echo dra", "echo dra"), ("\x1b[A", "")] {
        wrapped.types(keys);
        wrapped.shows(shown);
        world.until("1", json!({"draft": true}));
        world.send(&["--to", "1", "touch glued"]).exits(1);
        wrapped.types("\x03");
        world.ready_now("1");
    }
    assert_eq!(output_of("echo last"), "last\n");
    assert!(!world.path("glued").exists());
}
