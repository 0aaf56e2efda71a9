//! Text from a screen, as it must be written in a profile to stay text.

use std::fmt::Write;

/// A pattern that matches this text, and the same with other numbers. It can stand between single quotes in TOML.
pub fn literal(text: &str) -> String {
    let mut pattern = String::new();
    for ch in text.chars() {
        match ch {
            '0'..='9' if pattern.ends_with(r"\d+") => {}
            '0'..='9' => pattern.push_str(r"\d+"),
            _ if r"\.+*?()|[]{}^$".contains(ch) => pattern.extend(['\\', ch]),
            _ if ch == '\'' || ch.is_control() || ch.is_whitespace() && ch != ' ' => {
                let _ = write!(pattern, r"\x{{{:x}}}", u32::from(ch));
            }
            _ => pattern.push(ch),
        }
    }
    pattern
}

/// A TOML string. JSON's escapes are TOML's too.
pub fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', r"\u007f")
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::config::Pattern;
    use proptest::{prelude::*, test_runner::RngSeed};
    use std::collections::BTreeMap;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_text_stays_text(text in "(?s).{0,20}") {
            let patterns: BTreeMap<String, Pattern> = toml::from_str(&format!("a = '\\A{}\\z'", literal(&text))).unwrap();
            prop_assert!(patterns["a"].is_match(&text));
            let strings: BTreeMap<String, String> = toml::from_str(&format!("a = {}", quoted(&text))).unwrap();
            prop_assert_eq!(&strings["a"], &text);
        }
    }
}
