//! What may stand between braces in `title.format`.

use super::Title;
use strum::{EnumString, VariantNames};

#[derive(Clone, Copy, Debug, PartialEq, EnumString, VariantNames)]
#[strum(serialize_all = "snake_case")]
pub enum Placeholder {
    Icon,
    Program,
    State,
    Name,
    /// The name and a colon; or nothing, for a terminal that has only its number.
    #[strum(serialize = "name:")]
    GivenName,
    Dir,
    Cwd,
    Branch,
}

impl Title {
    /// The words that stand between braces. Braces around anything else are only text.
    fn keys(&self) -> impl Iterator<Item = &str> {
        let is_word = |key: &&str| !key.is_empty() && key.chars().all(|c| c.is_alphanumeric() || "_-.".contains(c));
        self.format.split('{').skip(1).filter_map(|piece| Some(piece.split_once('}')?.0)).filter(is_word)
    }

    pub fn uses(&self, placeholder: Placeholder) -> bool {
        self.keys().any(|key| key.parse() == Ok(placeholder))
    }

    /// A message for each placeholder that is unknown.
    pub fn problems(&self) -> Vec<String> {
        let known = Placeholder::VARIANTS.join("}, {");
        let describe = |key| format!("title.format has the unknown {{{key}}}, which shows as typed; use {{{known}}}");
        self.keys().filter(|key| key.parse::<Placeholder>().is_err()).map(describe).collect()
    }
}
