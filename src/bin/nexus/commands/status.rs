//! `nexus status`.

use super::{exit::Exit, print};
use crate::{
    client::select,
    config::Config,
    protocol::state::{Light, Terminal},
    registry,
};
use anyhow::Result;
use serde_json::json;

/// Count the other terminals by their lights, in one line for a status bar or a prompt
///
/// A light that no terminal has is left out, so the line is empty when there is no other terminal.
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object with every count
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    // Asked from a prompt, this terminal would always be running us.
    let own = select::own().map(|terminal| terminal.id);
    let others: Vec<_> =
        registry::list()?.into_iter().map(|entry| entry.terminal).filter(|it| Some(&it.id) != own.as_ref()).collect();
    let count = |test: &dyn Fn(&Terminal) -> bool| others.iter().filter(|terminal| test(terminal)).count();
    let counts = Light::ALL.map(|light| (light, count(&|terminal| terminal.status.state.light() == light)));
    if args.json {
        let (ready, unseen) = (count(&|terminal| terminal.status.is_ready()), count(&|terminal| terminal.unseen));
        print::json(
            &json!({"green": counts[0].1, "yellow": counts[1].1, "red": counts[2].1, "ready": ready, "unseen": unseen}),
        );
    } else {
        // A mistake in the file is not worth a message at every prompt.
        let icons = Config::load().0.title.icons;
        let lit =
            counts.iter().filter(|count| count.1 > 0).map(|(light, count)| format!("{}{count}", icons.lit(*light)));
        print::line(lit.collect::<Vec<_>>().join(" "));
    }
    Ok(Exit::Done)
}
