//! `nexus`: its commands, the panel, the MCP server and the assistant. They are here and not in the library, so that
//! no TUI, async or TLS code is compiled into what `nexus-shell` and `nexus-send` link.

mod assistant;
mod commands;
mod mcp;
mod panel;

use nexus_shell::{cli, client, config, internals, protocol};

fn main() -> std::process::ExitCode {
    client::become_shell_if_asked();
    commands::main()
}
