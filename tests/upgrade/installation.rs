use crate::support::*;
use serde_json::json;
use std::{env, fs, ops::Deref, path::PathBuf, thread};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Version {
    Released,
    Current,
}

impl Version {
    fn folder(self) -> PathBuf {
        match self {
            Self::Released => env::var("NEXUS_OLD_PROGRAMS").expect("run this through scripts/test-upgrade").into(),
            Self::Current => PathBuf::from(NEXUS_SHELL).with_file_name(""),
        }
    }
}

/// A world with the programs of one version in `bin`. Its own ways to run them hide those of [`World`].
pub struct Installation {
    world: World,
}

impl Deref for Installation {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl Installation {
    pub fn of(version: Version) -> Self {
        let mut world = World::new();
        let examples = Version::Current.folder().join("examples");
        let path = format!("{}:{}:/usr/bin:/bin", world.path("bin").display(), examples.display());
        world.env.push(("PATH".into(), path));
        fs::create_dir(world.path("bin")).unwrap();
        let installation = Self { world };
        installation.replace_with(version);
        installation
    }

    /// As a package manager does: each file is a new one, and the old one is deleted.
    pub fn replace_with(&self, version: Version) {
        for program in ["nexus", "nexus-send", "nexus-shell"] {
            self.run("install", &[version.folder().join(program).to_str().unwrap(), "bin"]).exits(0);
        }
        let help = self.nexus(&["--help"]).exits(0).out;
        assert_eq!(help.contains("restore"), version == Version::Current, "this is not {version:?}: {help}");
    }

    pub fn nexus(&self, args: &[&str]) -> Ran {
        self.run("nexus", args)
    }

    pub fn send(&self, args: &[&str]) -> Ran {
        self.run("nexus-send", args)
    }

    #[track_caller]
    pub fn open(&self, name: &str, shell: &str) -> Term {
        let term = Term::spawn(self.command("nexus-shell", &["--name", name, "--shell", shell]));
        self.ready(name);
        term
    }

    #[track_caller]
    pub fn agent(&self, name: &str) -> Term {
        self.write(".config/nexus/profiles/gizmo.toml", include_str!("profile.toml"));
        let term = self.open(name, "bash");
        term.types("fake agent\r");
        self.until(name, json!({"kind": "agent", "ready": true}));
        term
    }

    /// What a command prints in a terminal, once that is ready.
    #[track_caller]
    pub fn reply(&self, name: &str, text: &str) -> String {
        self.ready_now(name);
        self.send(&["--to", name, "--wait", text]).exits(0).out
    }
}

/// Runs a test as an upgrade and as a downgrade. It gets the first version installed, and is told the second.
pub fn in_both_directions(test: impl Fn(&Installation, Version) + Sync) {
    let test = &test;
    thread::scope(|scope| {
        for (first, second) in [(Version::Released, Version::Current), (Version::Current, Version::Released)] {
            let named = thread::Builder::new().name(format!("{first:?} to {second:?}"));
            named.spawn_scoped(scope, move || test(&Installation::of(first), second)).unwrap();
        }
    });
}
