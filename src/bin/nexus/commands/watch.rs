//! `nexus watch`.

use super::{exit::Exit, hosts::Hosts, print};
use crate::{
    cli::clock,
    client::fleet::{self, ChangeKind, News},
    protocol::{state::Terminal, text::printable},
};
use anyhow::{Result, bail};
use serde::Serialize;
use std::{collections::HashMap, sync::mpsc, time::SystemTime};

/// Print every terminal, and then each change, until Ctrl-C
#[derive(clap::Args)]
pub struct Args {
    /// Print a JSON object a line: those of `nexus ls`, with an "event"
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    hosts: Hosts,
}

#[derive(Serialize)]
struct ChangeObject<'a> {
    event: ChangeKind,
    #[serde(flatten)]
    terminal: &'a Terminal,
}

pub fn run(args: &Args) -> Result<Exit> {
    let config = print::load_config();
    let machines = args.hosts.machines(&config);
    let (sender, all_news) = mpsc::channel();
    fleet::watch(&machines, move |news| drop(sender.send(news)));
    let mut shown = HashMap::new();
    for news in all_news {
        let time = clock::time_of_day(SystemTime::now());
        match news {
            News::Terminal { event, peer, .. } if args.json => {
                print::json(&ChangeObject { event, terminal: &peer.terminal })
            }
            News::Terminal { event, peer, .. } => {
                let terminal = &peer.terminal;
                let status = &terminal.status;
                let light = config.title.icons.of(status.state);
                let notes: String = terminal.queue_notes().map(|note| format!("; {note}")).collect();
                let text =
                    printable(&format!("{:<12}  {light} {:<8}  {}{notes}", peer.label(), status.word(), status.reason));
                // Other fields change more often than a person cares to read.
                let is_new = shown.insert(terminal.id.clone(), text.clone()).as_ref() != Some(&text);
                if event == ChangeKind::Closed {
                    shown.remove(&terminal.id);
                    print::line(format_args!("{time}  {event:<7}  {}", printable(&peer.label())));
                } else if is_new || event != ChangeKind::Changed {
                    print::line(format_args!("{time}  {event:<7}  {text}"));
                }
            }
            News::Down(machine, down) if machines.len() == 1 && machine.host().is_none() => bail!(down.reason),
            News::Down(_, down) if args.json => {
                let mut object = down.json();
                object["event"] = "unreachable".into();
                print::json(&object);
            }
            News::Down(_, down) => {
                print::line(printable(&format!("{time}  unreachable  {}  {}", down.host, down.reason)))
            }
            News::UpToDate(_) => {}
        }
    }
    Ok(Exit::Done)
}
