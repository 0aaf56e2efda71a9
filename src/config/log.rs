//! The `[log]` table.

use super::file::salvage_table;
use serde::{Deserialize, Deserializer, de};
use std::time::Duration;

/// A smaller limit is more likely a forgotten unit than a wish.
const LEAST_SIZE: u64 = 10_000;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(default)]
pub struct Log {
    pub enabled: bool,
    pub typed_commands: bool,
    #[serde(deserialize_with = "age")]
    pub keep: Duration,
    /// In bytes.
    #[serde(deserialize_with = "size")]
    pub max_size: u64,
}

impl Default for Log {
    fn default() -> Self {
        Self { enabled: true, typed_commands: false, keep: Duration::from_secs(30 * 86_400), max_size: 256_000_000 }
    }
}

#[derive(Deserialize)]
struct Switch {
    enabled: Option<bool>,
}

impl Log {
    /// For a file with a mistake. The defaults might store what the user has turned off, or remove what they keep.
    pub(super) fn salvage(text: &str) -> Self {
        if let Some(log) = salvage_table(text, "log") {
            return log;
        }
        let has_table = salvage_table::<de::IgnoredAny>(text, "log").is_some();
        let enabled = salvage_table::<Switch>(text, "log").map_or(!has_table, |switch| switch.enabled != Some(false));
        Self { enabled, ..Self::without_limits() }
    }

    pub(super) fn without_limits() -> Self {
        Self { keep: Duration::MAX, max_size: u64::MAX, ..Self::default() }
    }
}

fn age<'de, D: Deserializer<'de>>(from: D) -> Result<Duration, D::Error> {
    let age = String::deserialize(from).ok().and_then(|text| humantime::parse_duration(&text).ok());
    age.filter(|age| !age.is_zero()).ok_or_else(|| {
        de::Error::custom("write a length of time like \"12h\", \"30d\" or \"10y\"; `enabled = false` keeps nothing")
    })
}

fn size<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    let size = String::deserialize(from).ok().and_then(|text| parse_size(&text));
    size.filter(|&size| size >= LEAST_SIZE)
        .ok_or_else(|| de::Error::custom("write a size like \"256MB\" or \"1.5GiB\", of at least \"10kB\""))
}

fn parse_size(text: &str) -> Option<u64> {
    let (number, unit) = text.split_at(text.find(char::is_alphabetic)?);
    let factor: u64 = match unit.trim().to_ascii_lowercase().as_str() {
        "b" => 1,
        "k" | "kb" => 1000,
        "m" | "mb" => 1_000_000,
        "g" | "gb" => 1_000_000_000,
        "kib" => 1 << 10,
        "mib" => 1 << 20,
        "gib" => 1 << 30,
        _ => return None,
    };
    Some((number.trim().parse::<f64>().ok()? * factor as f64) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_needs_a_unit() {
        let sizes = ["256MB", " 1.5 GiB ", "64k", "256", "MB", "1,5GB"].map(parse_size);
        assert_eq!(sizes, [Some(256_000_000), Some(3 << 29), Some(64_000), None, None, None]);
    }

    #[test]
    fn a_mistake_neither_turns_the_log_on_nor_removes_entries() {
        for (text, enabled) in [
            ("[log]\nenabled = false\n[title]\nformat = ", false),
            ("[log]\nenabled = false\nkeep = 'for ever'", false),
            ("[log]\nenabled = 'no'", false),
            ("[log]\nkeep = 'for ever'", true),
            ("[title]\nformat = ", true),
        ] {
            assert_eq!(Log::salvage(text).enabled, enabled, "{text}");
        }
        assert_eq!(Log::salvage("[log]\nkeep = 'for ever'").keep, Duration::MAX);
    }
}
