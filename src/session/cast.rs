//! Recordings: asciicast v2, with two kinds of event of our own, which players ignore.
//! `k` is what the kernel said, and `h` is a mark from the shell's hooks; both hold JSON.

use crate::{
    detect::Root,
    hooks::Mark,
    protocol::{clock::Time, probe::Probe},
    screen::Screen,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

#[derive(Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct CastHeader {
    pub version: u32,
    pub width: u16,
    pub height: u16,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub command: Option<String>,
    /// The terminal's shell, in a recording of ours.
    pub nexus: Option<Root>,
}

impl CastHeader {
    /// Reads the first line of a recording of version 2, or of version 3, which has the size elsewhere.
    pub fn parse(line: &str) -> Option<Self> {
        let json: Value = serde_json::from_str(line).ok()?;
        let header = Self::deserialize(&json).ok()?;
        let side = |name| u16::deserialize(&json["term"][name]).ok();
        match header.version {
            2 => Some(header),
            3 => Some(Self { width: side("cols")?, height: side("rows")?, ..header }),
            _ => None,
        }
    }
}

#[derive(Debug, Default, PartialEq, Clone, Serialize, Deserialize)]
#[serde(default)]
pub struct Kernel {
    #[serde(flatten)]
    pub probe: Probe,
    pub cwd: String,
}

pub fn header(screen: &Screen, root: &Root) -> String {
    let (width, height) = (screen.cols() as u16, screen.height() as u16);
    json!(CastHeader { version: 2, width, height, command: None, nexus: Some(root.clone()) }).to_string()
}

pub fn event(time: Time, code: &str, data: &str) -> String {
    json!([time.as_micros() as f64 / 1e6, code, data]).to_string()
}

pub fn mark(time: Time, mark: &Mark) -> String {
    event(time, "h", &json!(mark).to_string())
}

pub fn kernel(time: Time, kernel: &Kernel) -> String {
    event(time, "k", &json!(kernel).to_string())
}

/// Turns output into events, keeping a character that was cut for the next one.
#[derive(Default)]
pub struct OutputEvents(Vec<u8>);

impl OutputEvents {
    pub fn event(&mut self, time: Time, bytes: &[u8]) -> String {
        self.0.extend(bytes);
        let invalid_end = self.0.utf8_chunks().last().map_or(&[][..], |chunk| chunk.invalid());
        let is_start_of_character = str::from_utf8(invalid_end).is_err_and(|error| error.error_len().is_none());
        let cut = if is_start_of_character { invalid_end.len() } else { 0 };
        let whole: Vec<_> = self.0.drain(..self.0.len() - cut).collect();
        event(time, "o", &String::from_utf8_lossy(&whole))
    }
}
