use super::{World, has, until};
use serde_json::Value;
use std::{fs::File, process::Child};

/// A `nexus` command that goes on printing.
pub struct Lines<'a> {
    world: &'a World,
    file: String,
    pub child: Child,
}

impl<'a> Lines<'a> {
    pub fn start(world: &'a World, args: &[&str]) -> Self {
        let file = format!("printed-{}", uuid::Uuid::new_v4());
        let mut command = world.command(env!("CARGO_BIN_EXE_nexus"), args);
        Self { world, child: command.stdout(File::create(world.path(&file)).unwrap()).spawn().unwrap(), file }
    }

    pub fn text(&self) -> String {
        self.world.read(&self.file)
    }

    pub fn objects(&self) -> Vec<Value> {
        self.text()
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    /// Waits for a line with these fields.
    #[track_caller]
    pub fn until(&self, wanted: Value) -> Value {
        until(&format!("it prints {wanted}"), || {
            self.objects().into_iter().find(|line| has(line, &wanted)).ok_or_else(|| self.text())
        })
    }

    #[track_caller]
    pub fn prints(&self, text: &str) {
        until(&format!("it prints {text:?}"), || {
            Some(self.text()).filter(|all| !all.contains(text)).map_or(Ok(()), Err)
        });
    }
}

impl Drop for Lines<'_> {
    fn drop(&mut self) {
        let _ = self.child.kill().and_then(|()| self.child.wait());
    }
}
