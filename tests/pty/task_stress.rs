//! Tasks under load, with supervisors that die, with no room, and with endless output.

use crate::support::*;
use nix::sys::signal::Signal;
use serde_json::{Value, json};
use std::{fs, thread};

#[test]
fn two_hundred_tasks_run_once_each_and_within_the_limit() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "tasks.max_running = 4");
    let script = |n: usize| format!("echo +{n} >> log; until [ -e go ]; do sleep 0.05; done; echo -{n} >> log");
    thread::scope(|scope| {
        for first in 0..8 {
            let world = &world;
            scope.spawn(move || (first..200).step_by(8).for_each(|n| drop(world.task(&[], &script(n)))));
        }
        until_equal(|| world.read("log").lines().count(), 4);
        world.write("go", "");
    });
    until("all have ended", || {
        Some(world.nexus(&["tasks", "wait"])).filter(|ran| ran.code != 0).map_or(Ok(()), |ran| Err(ran.out))
    });
    let log = world.read("log");
    let mut started: Vec<usize> = log.lines().filter_map(|line| line.strip_prefix('+')?.parse().ok()).collect();
    started.sort_unstable();
    assert_eq!(started, (0..200).collect::<Vec<_>>());
    let at_once = log.lines().scan(0, |count, line| {
        *count += if line.starts_with('+') { 1 } else { -1 };
        Some(*count)
    });
    assert_eq!(at_once.max(), Some(4));
}

#[test]
fn killed_supervisors_leave_readable_records_and_a_moving_queue() {
    let world = World::new();
    world.write(".config/nexus/config.toml", "tasks.max_running = 2");
    let stubborn = world.task(&[], "trap '' HUP; echo $$ > pid; echo so far; exec sleep 1000");
    let pid = world.pid_in("pid");
    until_equal(|| world.nexus(&["output", &stubborn, "--no-block"]).out, "so far\n");
    let (mut seed, mut doomed, mut spared) = (7_u32, vec![stubborn.clone()], Vec::new());
    for _ in 0..40 {
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        match seed >> 30 {
            0 | 1 => spared.push(world.task(&[], "seq 1000")),
            2 => doomed.push(world.task(&[], "yes")),
            _ if !doomed.is_empty() => {
                signal(&world.record(&doomed.swap_remove(seed as usize % doomed.len()))["pid"], Signal::SIGKILL)
            }
            _ => {}
        }
    }
    doomed.iter().for_each(|id| signal(&world.record(id)["pid"], Signal::SIGKILL));
    for record in world.nexus(&["tasks", "wait", "--json"]).exits(5).json().as_array().unwrap() {
        let died = record["reason"].as_str().is_some_and(|reason| reason.contains("supervisor died"));
        let wanted = if spared.iter().any(|id| record["id"] == *id) { ("completed", false) } else { ("failed", true) };
        assert_eq!((record["status"].as_str().unwrap(), died), wanted, "{record}");
    }
    assert_eq!(world.output(&stubborn).json()["output"], "so far");
    until_equal(|| is_alive(&pid), false);
}

/// Unlike a full disk, a limit on file sizes also raises a signal.
#[test]
fn with_no_room_the_error_is_clear_and_earlier_records_stay() {
    let world = World::new();
    let earlier = world.task(&[], "echo earlier");
    let before = world.output(&earlier).exits(0).out;
    let refused = world.run("bash", &["-c", "ulimit -f 0; nexus run -- touch ran"]).exits(1);
    assert!(
        refused.out.is_empty() && refused.err.contains("cannot record the task") && refused.err.contains("make room"),
        "{refused:?}"
    );

    let cramped = world.run("bash", &["-c", "ulimit -f 100; nexus run -- seq 200000"]).exits(0).out;
    let cramped = world.output(cramped.trim()).exits(0).json();
    assert!(
        cramped["truncated"] == true && cramped["reason"].as_str().unwrap().contains("could not be written"),
        "{}",
        cramped["reason"]
    );
    assert!(cramped["output"].as_str().unwrap().starts_with("1\n2\n"));
    assert_eq!(
        (world.output(&earlier).out, world.nexus(&["tasks", "--json"]).json().as_array().unwrap().len()),
        (before, 2)
    );
    assert!(!world.path("ran").exists());
}

/// An unoptimised build takes minutes over a gigabyte, so that size is for `--release`.
#[test]
fn a_flood_keeps_memory_and_disk_flat() {
    let (world, size) = (World::new(), if cfg!(debug_assertions) { 30_000_000 } else { 1_000_000_000 });
    let line = "x".repeat(99);
    let id = world.task(&[], &format!("echo first; for n in $(seq 10); do yes {line} | head -c {}; touch $n; until [ -e $n-seen ]; do sleep 0.02; done; done; echo last", size / 10));
    let peak_kb = |step: u32| {
        until_equal(|| world.path(&step.to_string()).exists(), true);
        let status = fs::read_to_string(format!("/proc/{}/status", world.record(&id)["pid"])).unwrap();
        world.write(&format!("{step}-seen"), "");
        status
            .lines()
            .find_map(|line| line.strip_prefix("VmHWM:")?.trim().strip_suffix(" kB")?.parse::<u64>().ok())
            .unwrap()
    };
    let peaks: Vec<_> = (1..=10).map(peak_kb).collect();
    let (early, late) = (peaks[0], peaks[9]);
    assert!(late < early + 4096, "{early} kB grew to {late} kB");
    let ended: Value = world.output(&id).exits(0).json();
    let stored: u64 =
        fs::read_dir(world.task_folder(&id)).unwrap().map(|entry| entry.unwrap().metadata().unwrap().len()).sum();
    assert!((9_000_000..10_010_000).contains(&stored), "{stored}");
    let output = ended["output"].as_str().unwrap();
    let other: Vec<_> = output.lines().filter(|line| line.len() != 99).collect();
    let cut = 6 + size + 5 - (output.len() - other[1].len()) as u64;
    assert_eq!(
        (other, &ended["truncated"]),
        (vec!["first", &format!("[nexus: {cut} bytes left out]"), "last"], &json!(true))
    );
}
