//! Memory stays flat, whatever the output.

use crate::support::*;
use serde_json::json;

fn resident_kb(world: &World, term: &Term) -> usize {
    world.run("ps", &["-o", "rss=", "-p", &term.pid().to_string()]).out.trim().parse().unwrap()
}

#[test]
fn endless_sequences_huge_parameters_and_odd_sizes() {
    let world = World::new();
    let term = world.open("t", "bash");
    term.stop_emulating();
    let run = |command: &str| {
        assert_has(&world.send(&["--to", "t", "--wait", "--json", command]).about("t"), json!({"exit_code": 0}))
    };
    run("seq 300000");
    let before = resident_kb(&world, &term);
    for opening in [r"\e]0;", r"\eP", r"\e_", r"\e[", r"\e]133;", ""] {
        run(&format!(r"printf '{opening}'; head -c 8000000 /dev/zero | tr '\0' 9; printf '\e\\\n'"));
    }
    run(r"yes $'\xcc\x81' | tr -d '\n' | head -c 4000000");
    let grown = resident_kb(&world, &term).saturating_sub(before);
    assert!(grown < 4000, "grew by {grown} kB");

    for side in [1, 1000] {
        term.resize(side, side);
        run(r"for c in @ A B C D H J K L M P S T X b d r; do printf '日本\e[99999999999;99999999999%s' $c; done; echo");
    }
    assert_has(&world.ready("t"), json!({"state": "idle"}));
}
