//! A dialog that leaves the empty box on the screen, caret and all.
//!
//! A reply can read like one. But a reply comes row by row, and a dialog is the last thing drawn and comes in one piece.

use super::{
    around::{Around, Rest},
    words,
};
use crate::{detect::timing::ONE_PAINT, protocol::clock::Time};

/// How many rows above the box are looked at.
const DIALOG_ROWS: usize = 12;

pub fn stands_in_footer(around: &Around, rest: &Rest) -> bool {
    let new_rows: Vec<_> =
        around.footer.iter().filter(|row| !rest.has(&row.letters)).map(|row| &row.text[..]).collect();
    words::offer_choice(&new_rows.join("\n")) && !words::offer_choice(&rest.footer)
}

/// `prompt` is the letters of the last prompt. `answered_at` is when a key was last pressed that closes dialogs, since
/// some stay in the transcript afterwards.
pub fn stands_above(around: &Around, prompt: &str, answered_at: Option<Time>) -> bool {
    let Some(lowest) = around.above.first().filter(|row| Some(row.born) > answered_at) else { return false };
    let mut last_paint: Vec<_> = (around.above.iter().take(DIALOG_ROWS))
        .filter(|row| row.born.abs_diff(lowest.born) <= ONE_PAINT)
        .filter(|row| row.letters.len() < 4 || !prompt.contains(&row.letters))
        .map(|row| row.text.as_str())
        .collect();
    last_paint.reverse();
    words::offer_choice(&last_paint.join("\n"))
}
