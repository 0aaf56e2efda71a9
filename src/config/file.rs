//! Reading the TOML that people write: the config file and profiles.

use crate::protocol::text::printable;
use serde::de::DeserializeOwned;
use std::{fs, io, path::Path};
use toml::{
    Spanned,
    de::{DeTable, DeValue, ValueDeserializer},
};

pub fn read_text(path: &Path) -> io::Result<String> {
    // Opening a FIFO would hang every new shell. `/dev/null` is a fair way to say "no settings".
    if !fs::metadata(path)?.is_file() && path != Path::new("/dev/null") {
        return Err(io::Error::other("not a regular file"));
    }
    let text = String::from_utf8(fs::read(path)?).map_err(|_| io::Error::other("not UTF-8 text (save it as UTF-8)"))?;
    // The parser would keep each CR in a string of several lines, and a shell would take it for part of a word.
    Ok(text.replace("\r\n", "\n"))
}

/// Returns the value with a warning for each unknown key, or one line that names file, line and cause.
pub fn parse_toml<T: DeserializeOwned>(text: &str, file: &str) -> Result<(T, Vec<String>), String> {
    let message = |line: usize, cause: &str| printable(&format!("{file}, line {line}: {}", cause.replace('\n', ", ")));
    let describe = |error: toml::de::Error| {
        let before = &text.as_bytes()[..error.span().map_or(0, |span| span.start.min(text.len()))];
        message(memchr::memchr_iter(b'\n', before).count() + 1, error.message().trim())
    };
    let mut warnings = Vec::new();
    let document = DeTable::parse(text).map_err(describe)?;
    let value = deserialize(document.into_inner(), &mut |path| {
        let key = path.to_string().replace(".?", "");
        warnings.push(message(line_of_key(text, &key), &format!("unknown key `{key}` is ignored")));
    });
    Ok((value.map_err(describe)?, warnings))
}

/// For TOML that is built in, or that [`parse_toml`] has passed.
pub fn from_table<T: DeserializeOwned>(table: DeTable) -> Option<T> {
    deserialize(table, &mut |_| {}).ok()
}

/// The keys of such TOML.
pub fn table_of(text: &str) -> DeTable<'_> {
    DeTable::parse(text).map(Spanned::into_inner).unwrap_or_default()
}

/// Each other way to read a type would add its code to every proxy's memory again: 200 kB for a profile.
fn deserialize<T: DeserializeOwned>(
    table: DeTable,
    note_unknown: &mut dyn FnMut(serde_ignored::Path),
) -> Result<T, toml::de::Error> {
    serde_ignored::deserialize(ValueDeserializer::from(Spanned::new(0..0, DeValue::Table(table))), note_unknown)
}

/// One table of a file that has a mistake somewhere else.
pub fn salvage_table<T: DeserializeOwned>(text: &str, name: &str) -> Option<T> {
    let (document, _) = DeTable::parse_recoverable(text);
    T::deserialize(ValueDeserializer::from(document.into_inner().remove(name)?)).ok()
}

fn line_of_key(text: &str, dotted: &str) -> usize {
    let key = dotted.rsplit('.').next().unwrap_or(dotted);
    let names_it = |line: &str| {
        let before_value = line.split(['=', '#']).next().unwrap_or("");
        before_value.split(['[', ']', '.']).any(|word| word.trim() == key)
    };
    text.lines().position(names_it).unwrap_or(0) + 1
}
