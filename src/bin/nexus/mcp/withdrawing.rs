//! The tool that takes held text out of a queue.

use super::{
    access::{Policy, Server, check_not_only_read},
    tool::{Nature, Tool},
};
use crate::{
    client::{fleet, own, queue, stop::Stop},
    protocol::wire::{Cancel, MCP_CLIENT},
};
use anyhow::{Context, Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct WithdrawText {
    /// The send_id of a text whose result was "queued"
    send_id: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Withdrawn {
    send_id: String,
    /// The name of the terminal that held it
    terminal: String,
    /// The start of the text
    text: String,
}

impl Tool for WithdrawText {
    const NAME: &str = "withdraw_text";
    const NATURE: Nature = Nature::Acts;
    const DESCRIPTION: &str = "Take back a prompt or a command that you queued, so that it is never typed. It is an error if \
        the text has gone out already. What the user has queued is theirs to withdraw.";
    type Output = Withdrawn;

    fn call(self, server: &Server, _: &Stop) -> Result<Withdrawn> {
        let send_id = self.send_id;
        let not_held = || format!("Nothing was withdrawn: {send_id} is not held; task_output says what became of it");
        let peer = match queue::holder(&send_id, &fleet::here()?) {
            Err(error) if error.is::<queue::NotHeld>() => bail!(not_held()),
            found => found?,
        };
        let terminal = &peer.terminal;
        let held = peer.held(&send_id)?.with_context(not_held)?;
        check_not_only_read(terminal, own::test()(terminal), "change its queue")?;
        // As with tasks, what an earlier connection has sent counts as the client's own.
        if !held.sender.starts_with(MCP_CLIENT) && server.policy != Policy::AllowForce {
            bail!("{send_id} was queued by the user; ask them to run `nexus queue --cancel {send_id}`");
        }
        let withdrawn = peer.queue(Cancel::One(send_id.clone()))?.pop().with_context(not_held)?;
        Ok(Withdrawn { send_id, terminal: terminal.name.clone(), text: withdrawn.text })
    }
}
