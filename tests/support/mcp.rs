use super::{Term, World, has, until};
use serde_json::{Value, json};
use std::{cell::Cell, fs::File, io::Write, path::Path};

/// The official Python client, connected to `nexus mcp`. It runs in a wrapped terminal called `client`, as an agent would.
pub struct Mcp<'a> {
    world: &'a World,
    pub term: Term,
    orders: Option<File>,
    calls: Cell<u64>,
    /// The protocol revision, and the tools.
    pub greeting: Value,
}

impl<'a> Mcp<'a> {
    pub fn start(world: &'a World, mode: &str, options: &str) -> Self {
        let root = Path::new(env!("CARGO_MANIFEST_DIR"));
        let python = root.join("target/mcp-client/bin/python");
        assert!(python.exists(), "the MCP client is not installed; run scripts/test");
        world.run("sh", &["-c", "rm -f orders results; mkfifo orders"]).exits(0);
        // Open for reading too, so that this does not wait for the client.
        let orders = File::options().read(true).write(true).open(world.path("orders")).ok();
        // On a loaded machine, the usual cap could cut a test's wait short.
        let options = if options.contains("--max-wait") { options.into() } else { format!("{options} --max-wait 10m") };
        let term = world.open("client", "bash");
        let client = root.join("tests/mcp/client.py");
        term.types(&format!(
            "'{}' '{}' {mode} nexus mcp {options} < orders > results\r",
            python.display(),
            client.display()
        ));
        let mut mcp = Self { world, term, orders, calls: Cell::new(0), greeting: Value::Null };
        mcp.greeting = mcp.line(|line| line["tools"].is_array());
        mcp
    }

    #[track_caller]
    fn line(&self, fits: impl Fn(&Value) -> bool) -> Value {
        until("the client has an answer", || {
            let text = self.world.read("results");
            text.lines()
                .filter_map(|line| serde_json::from_str(line).ok())
                .find(&fits)
                .ok_or_else(|| self.term.screen())
        })
    }

    fn order(&self, order: Value) {
        self.orders.as_ref().unwrap().write_all(format!("{order}\n").as_bytes()).unwrap();
    }

    /// Returns the call's number.
    pub fn begin(&self, tool: &str, arguments: Value) -> u64 {
        self.calls.set(self.calls.get() + 1);
        self.order(json!({"number": self.calls.get(), "tool": tool, "arguments": arguments}));
        self.calls.get()
    }

    #[track_caller]
    pub fn reports_progress(&self, number: u64) {
        self.line(|line| has(line, &json!({"progress": number})));
    }

    pub fn cancel(&self, number: u64) {
        self.order(json!({"cancel": number}));
    }

    #[track_caller]
    pub fn result(&self, number: u64) -> Value {
        let answer = self.line(|line| line["number"] == number);
        assert!(answer["error"].is_null(), "{answer}");
        answer["result"].clone()
    }

    #[track_caller]
    pub fn call(&self, tool: &str, arguments: Value) -> Value {
        self.result(self.begin(tool, arguments))
    }

    /// The call must give a tool error with these words.
    #[track_caller]
    pub fn refuses(&self, tool: &str, arguments: Value, words: &[&str]) {
        let number = self.begin(tool, arguments);
        let answer = self.line(|line| line["number"] == number);
        let error = answer["error"].as_str().unwrap_or_else(|| panic!("not refused: {answer}"));
        assert!(
            words.iter().all(|word| error.contains(word))
                && error.starts_with("protocol") == words.contains(&"protocol"),
            "{error}"
        );
    }

    pub fn disconnect(&mut self) {
        self.orders = None;
        self.world.ready("client");
    }
}
