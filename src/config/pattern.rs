//! A regular expression as a TOML value.

use regex_lite::{Regex, RegexBuilder};
use serde::Deserialize;
use std::ops::Deref;

/// `^` and `$` match at the ends of each line; `\A` and `\z` at the ends of the whole text.
#[derive(Clone, Debug, Deserialize)]
#[serde(try_from = "String")]
pub struct Pattern(Regex);

impl TryFrom<String> for Pattern {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        let built = RegexBuilder::new(&source).multi_line(true).build();
        built.map(Self).map_err(|error| format!("bad regular expression: {error}"))
    }
}

impl Deref for Pattern {
    type Target = Regex;

    fn deref(&self) -> &Regex {
        &self.0
    }
}
