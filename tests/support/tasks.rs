use super::{Ran, World, until, until_equal};
use serde_json::Value;
use std::path::PathBuf;

impl World {
    /// Starts a line of sh as a task, and returns its id.
    #[track_caller]
    pub fn task(&self, options: &[&str], script: &str) -> String {
        self.nexus(&[&["run"], options, &["--", "sh", "-c", script]].concat()).exits(0).out.trim().into()
    }

    /// A task's record, by its id or name.
    pub fn record(&self, word: &str) -> Value {
        let all = self.nexus(&["tasks", "--json"]).exits(0).json();
        all.as_array()
            .unwrap()
            .iter()
            .find(|task| task["id"] == word || task["name"] == word)
            .cloned()
            .unwrap_or_default()
    }

    #[track_caller]
    pub fn until_task(&self, word: &str, status: &str) {
        until_equal(|| self.record(word)["status"].clone(), status);
    }

    /// Waits for the end of a task or a send.
    pub fn output(&self, id: &str) -> Ran {
        self.nexus(&["output", id, "--json", "--timeout", "80s"])
    }

    pub fn task_folder(&self, id: &str) -> PathBuf {
        self.path(".local/state/nexus/tasks").join(id)
    }

    /// Waits for a process to write its id to a file.
    #[track_caller]
    pub fn pid_in(&self, file: &str) -> Value {
        until(&format!("{file} has a pid"), || {
            self.read(file).strip_suffix('\n').and_then(|pid| pid.parse().ok()).ok_or(String::new())
        })
    }

    /// Ends all that no hang-up would.
    pub(super) fn end_windowless(&self) {
        let ids = |all: &[Value], goes: fn(&Value) -> bool| {
            all.iter().filter(|it| goes(it)).map(|it| it["id"].as_str().unwrap().to_string()).collect::<Vec<_>>()
        };
        let mut doomed = ids(&self.states(), |state| state["windowless"] == true && state["task"].is_null());
        if self.task_folder("").exists() {
            let tasks: Vec<Value> = serde_json::from_str(&self.nexus(&["tasks", "--json"]).out).unwrap_or_default();
            doomed.extend(ids(&tasks, |task| task["ended"].is_null()));
        }
        doomed.iter().rev().for_each(|id| drop(self.nexus(&["kill", id])));
    }
}
