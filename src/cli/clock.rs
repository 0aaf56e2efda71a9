//! Times as the reader's own clock shows them.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use std::{sync::LazyLock, time::SystemTime};

static ZONE: LazyLock<TimeZone> = LazyLock::new(TimeZone::system);

fn local(time: SystemTime) -> Option<DateTime> {
    Some(ZONE.to_datetime(Timestamp::try_from(time).ok()?))
}

/// The time of day, with the date unless that is today's. `time` is as JSON has it.
pub fn short(time: &str, now: SystemTime) -> String {
    let Some(time) = humantime::parse_rfc3339(time).ok().and_then(local) else { return String::new() };
    let is_today = local(now).is_some_and(|now| now.date() == time.date());
    time.strftime(if is_today { "%H:%M:%S" } else { "%b %d %H:%M" }).to_string()
}

pub fn with_date(time: &str) -> String {
    let time = humantime::parse_rfc3339(time).ok().and_then(local);
    time.map(|time| time.strftime("%Y-%m-%d %H:%M:%S").to_string()).unwrap_or_default()
}

pub fn time_of_day(time: SystemTime) -> String {
    local(time).map(|time| time.strftime("%H:%M:%S").to_string()).unwrap_or_default()
}
