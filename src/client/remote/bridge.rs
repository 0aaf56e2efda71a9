//! The far end of `--host`: calls on standard input, answers on standard output, several at a time.

use crate::client::{
    call::{self, Answer},
    lock,
    stop::Stop,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::{
    collections::HashMap,
    io::{self, BufRead, Write},
    process,
    sync::{Arc, Mutex},
    thread,
};

/// A line to the far end. With no call, it stops the one that has this number.
#[derive(Serialize, Deserialize)]
pub struct Outbound {
    pub number: u64,
    pub call: Option<Value>,
}

/// A line from the far end.
#[derive(Serialize, Deserialize)]
pub struct Inbound {
    pub number: u64,
    pub part: CallUpdate,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum CallUpdate {
    Answer(Answer),
    Done,
    Error(String),
}

/// Serves until the other side closes standard input.
pub fn serve() {
    // A start-up file may have printed half a line.
    let _ = writeln!(io::stdout());
    let running: Arc<Mutex<HashMap<u64, Stop>>> = Arc::default();
    for line in io::stdin().lock().lines().map_while(Result::ok) {
        let Ok(Outbound { number, call }) = serde_json::from_str(&line) else { continue };
        let Some(call) = call else {
            if let Some(stop) = lock(&running).remove(&number) {
                stop.stop();
            }
            continue;
        };
        let running = running.clone();
        let stop = Stop::default();
        lock(&running).insert(number, stop.clone());
        thread::spawn(move || {
            let result = match serde_json::from_value(call) {
                Ok(call) => call::carry_out(call, &stop, &mut |answer| write(number, CallUpdate::Answer(answer))),
                Err(_) => Err(anyhow::anyhow!("its nexus is too old for that; upgrade it")),
            };
            lock(&running).remove(&number);
            match result {
                Ok(()) => write(number, CallUpdate::Done),
                Err(error) => write(number, CallUpdate::Error(format!("{error:#}"))),
            }
        });
    }
}

fn write(number: u64, part: CallUpdate) {
    let line = serde_json::to_string(&Inbound { number, part }).unwrap_or_default();
    if writeln!(io::stdout(), "{line}").is_err() {
        process::exit(1);
    }
}
