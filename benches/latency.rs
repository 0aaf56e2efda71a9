//! What nexus costs and how soon it knows. `cargo bench` runs it; inside the agent rig it measures real agents too.
//!
//! `cargo bench -- PART` runs one part, and `cargo bench -- agents claude codex` only those agents.

#[path = "../tests/support/mod.rs"]
mod support;

use serde_json::json;
use std::{
    env, fs,
    path::Path,
    time::{Duration, Instant},
};
use support::{rig::Agent, *};

fn main() {
    let only = words().next();
    let parts: [(&str, fn()); 6] = [
        ("attach", attach),
        ("restore", restore),
        ("shells", shells),
        ("many", many),
        ("flood", flood),
        ("agents", agents),
    ];
    parts.iter().filter(|part| only.as_ref().is_none_or(|only| only == part.0)).for_each(|part| part.1());
}

fn words() -> impl Iterator<Item = String> {
    env::args().skip(1).filter(|arg| !arg.starts_with('-'))
}

fn report(what: &str, mut samples: Vec<Duration>) {
    samples.sort();
    let ms = |at: usize| samples[at].as_secs_f64() * 1e3;
    println!(
        "{what:<52} median {:8.2} ms   best {:8.1} ms   worst {:8.1} ms   n = {}",
        ms(samples.len() / 2),
        ms(0),
        ms(samples.len() - 1),
        samples.len()
    );
}

fn time(work: impl FnOnce()) -> Duration {
    let start = Instant::now();
    work();
    start.elapsed()
}

/// From the terminal's last output until `state.json` says that it is ready after this command or turn.
fn last_output_to_ready(term: &Term, file: &Path) -> Duration {
    let is_ready = || fs::read_to_string(file).is_ok_and(|json| json.contains("\"ready\":true"));
    let (mut count, mut at, mut was_busy) = (term.byte_count(), Instant::now(), false);
    loop {
        if term.byte_count() != count {
            (count, at) = (term.byte_count(), Instant::now());
        }
        match is_ready() {
            true if was_busy => return at.elapsed(),
            ready => was_busy |= !ready,
        }
        std::thread::sleep(Duration::from_micros(200));
    }
}

/// From a key to its echo, when `cat` runs behind this terminal.
fn echoes(term: &Term) -> Duration {
    let count = term.byte_count();
    time(|| {
        term.types("x");
        while term.byte_count() == count {
            std::thread::yield_now();
        }
    })
}

fn attach() {
    let world = World::new();
    let _term = world.open("t", "bash");
    let lines = r"printf '\e[32m%s\e[0m is a line of the usual length, with some colour in it\n' $(seq 17500)";
    world.send(&["--to", "t", "--wait", "-q", lines]).exits(0);
    let whole = |_| {
        let start = Instant::now();
        let viewer = world.attach(&["t"]);
        viewer.stop_emulating();
        while viewer.byte_count() < 1 << 20 || !viewer.ends_with(b"\x07") {
            std::thread::sleep(Duration::from_micros(200));
        }
        start.elapsed()
    };
    report("attach with a full scrollback", (0..20).map(whole).collect());

    world.nexus(&["spawn", "--name", "w", "--", "sh", "-c", "echo started; exec cat"]).exits(0);
    let _server = Tmux::start(&world, &["echo started; exec cat", ";", "set", "status", "off"]);
    let terms = [world.attach(&["w"]), Term::spawn(world.command("tmux", &["attach"]))];
    let mut samples = [Vec::new(), Vec::new()];
    terms.iter().for_each(|term| term.shows("started"));
    terms.iter().for_each(Term::stop_emulating);
    for _ in 0..500 {
        for (term, samples) in terms.iter().zip(&mut samples) {
            std::thread::sleep(Duration::from_millis(5));
            samples.push(echoes(term));
        }
    }
    for (way, samples) in ["nexus attach", "tmux"].into_iter().zip(samples) {
        report(&format!("echo through {way}"), samples);
    }
}

/// Until each of 20 shells that died is back at its prompt, with a held text.
fn restore() {
    let round = |_| {
        let world = World::new();
        for name in (0..20).map(|number| format!("t{number}")) {
            world.nexus(&["spawn", "--name", &name, "--wait"]).exits(0);
            world.send(&["--to", &name, "sleep 600"]).exits(0);
            world.send(&["--to", &name, "--queue", "echo next"]).exits(0);
            world.until_saved(&name, "echo next");
        }
        world.crash(nix::sys::signal::Signal::SIGKILL);
        time(|| {
            world.nexus(&["restore", "--all"]).exits(0);
            world.nexus(&["wait", "t*"]).exits(0);
        })
    };
    report("nexus restore --all, 20 terminals", (0..5).map(round).collect());
}

fn shells() {
    for shell in SHELLS {
        let world = World::new();
        let term = world.open("t", shell);
        let file = world.fifo("t").with_file_name("state.json");
        let prompt = |_| {
            term.types("sleep 0.1\r");
            last_output_to_ready(&term, &file)
        };
        report(&format!("{shell}: prompt to state.json"), (0..30).map(prompt).collect());
        let send = |_| {
            world.nexus(&["wait", "t"]).exits(0);
            time(|| drop(world.send(&["--to", "t", "true"]).exits(0)))
        };
        report(&format!("{shell}: nexus-send, start to confirmed"), (0..30).map(send).collect());
    }
}

fn many() {
    let (world, mut terms) = (World::new(), Vec::new());
    for count in [50, 100, 200, 400] {
        terms.extend((terms.len()..count).map(|number| world.open(&format!("t{number}"), "bash")));
        report(
            &format!("nexus ls, {count} terminals"),
            (0..20).map(|_| time(|| drop(world.nexus(&["ls"]).exits(0)))).collect(),
        );
        if count == 100 {
            let tmux = Tmux::start(&world, &["bash"]);
            (1..count).for_each(|_| drop(tmux.run(&["new-window", "-d", "bash"])));
            let keys = "for pane in $(tmux list-panes -aF '#{pane_id}'); do tmux send-keys -t $pane true Enter; done";
            let round = |_| {
                world.nexus(&["wait", "t*"]).exits(0);
                (
                    time(|| drop(world.run("sh", &["-c", keys]).exits(0))),
                    time(|| drop(world.send(&["--all", "true"]).exits(0))),
                )
            };
            let (theirs, ours) = (0..10).map(round).unzip();
            report("100 shells: nexus-send --all, confirmed", ours);
            report("100 panes: tmux send-keys loop, unconfirmed", theirs);
        }
    }
}

fn flood() {
    let world = World::new();
    let term = world.open("t", "bash");
    term.stop_emulating();
    for megabytes in [0, 10, 10, 10, 1000] {
        let command =
            format!("yes 'a line of a long build log, about as long as such lines are' | head -c {megabytes}000000");
        let took = time(|| {
            world.send(&["--to", "t", &command]).exits(0);
            world.nexus(&["wait", "t"]).exits(0);
        });
        let resident = world.run("ps", &["-o", "rss=", "-p", &term.pid().to_string()]).out;
        println!("{:<52} {} kB resident, {took:.1?}", format!("after {megabytes} MB more of output"), resident.trim());
    }
}

fn agents() {
    if env::var_os("AGENT_RIG_BIN").is_none() {
        return println!("real agents: not measured outside the agent rig");
    }
    let named: Vec<_> = words().skip(1).collect();
    for program in rig::AGENTS.into_iter().filter(|program| named.is_empty() || named.contains(&program.to_string())) {
        let world = rig::world();
        let (term, _agent) = Agent::open(&world, "t", program);
        let file = world.fifo("t").with_file_name("state.json");
        let turn = |number| {
            world.until("t", json!({"ready": true}));
            let confirmed = time(|| drop(world.send(&["--agents", &format!("turn {number} [stall 1]")]).exits(0)));
            (confirmed, last_output_to_ready(&term, &file))
        };
        // A CLI's first turn loads much of its code.
        turn(0);
        let (confirmed, ready) = (1..=15).map(turn).unzip();
        let reports = memchr::memmem::find(&term.bytes(), b"\x1b]7501;state=done").is_some();
        report(&format!("{program}: nexus-send, start to confirmed"), confirmed);
        report(&format!("{program}: last paint to ready{}", if reports { ", reported" } else { "" }), ready);
    }
}
