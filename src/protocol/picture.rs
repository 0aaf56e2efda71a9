//! A screen with its colours, as a proxy hands it to the panel.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Colour {
    #[default]
    Default,
    Indexed(u8),
    Rgb(u8, u8, u8),
}

/// Text in one style.
#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Run {
    pub text: String,
    #[serde(skip_serializing_if = "is_default")]
    pub colour: Colour,
    #[serde(skip_serializing_if = "is_default")]
    pub background: Colour,
    /// By their SGR numbers: 1 bold, 2 dim, 3 italic, 4 underlined, 7 inverse.
    #[serde(skip_serializing_if = "is_default")]
    pub attributes: Vec<u8>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

#[derive(Clone, Debug, Default, PartialEq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Picture {
    /// From the top of the screen to the last row that has text.
    pub rows: Vec<Vec<Run>>,
    /// The id of the dialog that it shows.
    pub dialog: Option<String>,
}
