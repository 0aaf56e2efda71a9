use super::{Ran, Term, World, has, until};
use serde_json::Value;
use std::process::{Child, Command, Stdio};

/// Mounts and a host name of a test's own, in a user namespace, so that neither takes root. A test sees the mounts only
/// through the programs that it runs there.
pub struct Enclosure<'a> {
    world: &'a World,
    /// It keeps the namespaces until its input closes.
    keeper: Child,
}

impl<'a> Enclosure<'a> {
    /// `setup` is a line of sh.
    pub fn new(world: &'a World, setup: &str) -> Self {
        let script = format!("set -e; {setup}; touch enclosed; exec cat");
        let mut command =
            world.command("unshare", &["--user", "--map-root-user", "--mount", "--uts", "sh", "-c", &script]);
        let mut keeper = command.stdin(Stdio::piped()).stderr(Stdio::inherit()).spawn().unwrap();
        until("the enclosure is set up", || {
            assert_eq!(keeper.try_wait().unwrap(), None, "cannot run `{setup}` in a user namespace");
            world.path("enclosed").metadata().map_err(|error| error.to_string())
        });
        Self { world, keeper }
    }

    /// A line of sh, to run inside.
    pub fn command(&self, script: &str) -> Command {
        let (target, script) = (format!("--target={}", self.keeper.id()), format!("cd; {script}"));
        let args = [&target, "--user", "--mount", "--uts", "--preserve-credentials", "sh", "-c", &script];
        self.world.command("nsenter", &args)
    }

    pub fn run(&self, script: &str) -> Ran {
        Ran::wait_for(self.command(script).spawn().unwrap())
    }

    /// A wrapped bash at its prompt.
    #[track_caller]
    pub fn open(&self, name: &str) -> Term {
        let term = Term::spawn(self.command(&format!("exec nexus-shell --name {name}")));
        self.until(name, serde_json::json!({"ready": true}));
        term
    }

    /// Waits until a terminal is listed with these fields.
    #[track_caller]
    pub fn until(&self, name: &str, wanted: Value) {
        until(&format!("{name} is {wanted}"), || {
            let listed = self.run("nexus ls --json").exits(0).json();
            let is_there = listed.as_array().unwrap().iter().any(|row| row["name"] == name && has(row, &wanted));
            if is_there { Ok(()) } else { Err(listed.to_string()) }
        });
    }
}

impl Drop for Enclosure<'_> {
    fn drop(&mut self) {
        let _ = self.keeper.kill().and_then(|()| self.keeper.wait());
    }
}
