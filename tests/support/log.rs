//! Reading the log as a user does.

use super::{World, has, until};
use serde_json::Value;

/// From the home folder.
pub const LOG_FOLDER: &str = ".local/state/nexus/log";

impl World {
    /// What `nexus log --json` gives with these further arguments.
    #[track_caller]
    pub fn log(&self, args: &[&str]) -> Vec<Value> {
        serde_json::from_value(self.nexus(&[&["log", "--json"], args].concat()).exits(0).json()).unwrap()
    }

    /// Waits for an entry with these fields.
    #[track_caller]
    pub fn logged(&self, wanted: Value) -> Value {
        until(&format!("the log has {wanted}"), || {
            let all = self.log(&[]);
            all.iter().find(|entry| has(entry, &wanted)).cloned().ok_or_else(|| format!("{:#}", Value::from(all)))
        })
    }

    /// Every byte in the log's files.
    pub fn stored(&self) -> String {
        self.run("find", &[LOG_FOLDER, "-type", "f", "-exec", "cat", "{}", "+"]).out
    }
}

/// One field of each element.
pub fn column(rows: &[Value], field: &str) -> Value {
    rows.iter().map(|row| row[field].clone()).collect()
}
