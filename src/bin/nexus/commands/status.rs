//! `nexus status`.

use super::{exit::Exit, print};
use crate::{
    client::{fleet, own},
    config::Config,
    protocol::state::{Light, Terminal},
};
use anyhow::Result;
use serde_json::json;
use strum::VariantArray;

/// Count the other terminals by their lights, in one line for a status bar or a prompt
///
/// A light that no terminal has is left out, so the line is empty when there is no other terminal. `paused:N`
/// counts the terminals whose queue is paused, and `dropped:N` the held texts that were dropped.
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object with every count
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args) -> Result<Exit> {
    // Asked from a prompt, this terminal would always be running us.
    let own = own::terminal().map(|terminal| terminal.id);
    let mut others = fleet::here()?;
    others.retain(|peer| Some(&peer.terminal.id) != own.as_ref());
    let count = |test: &dyn Fn(&Terminal) -> bool| others.iter().filter(|peer| test(&peer.terminal)).count();
    let lit = |light: Light| count(&|terminal| terminal.status.state.light() == light);
    let paused = count(&|terminal| terminal.queue_paused.is_some());
    let dropped: usize = others.iter().map(|peer| peer.terminal.dropped).sum();
    if args.json {
        print::json(&json!({
            "green": lit(Light::Green),
            "yellow": lit(Light::Yellow),
            "red": lit(Light::Red),
            "ready": count(&|terminal| terminal.status.is_ready()),
            "unseen": count(&|terminal| terminal.unseen),
            "queue_paused": paused,
            "dropped": dropped,
        }));
    } else {
        // A mistake in the file is not worth a message at every prompt.
        let (config, _problems) = Config::load();
        let present = Light::VARIANTS.iter().filter(|&&light| lit(light) > 0);
        let mut words: Vec<_> =
            present.map(|&light| format!("{}{}", config.title.icons.lit(light), lit(light))).collect();
        for (word, count) in [("paused", paused), ("dropped", dropped)] {
            if count > 0 {
                words.push(format!("{word}:{count}"));
            }
        }
        print::line(words.join(" "));
    }
    Ok(Exit::Done)
}
