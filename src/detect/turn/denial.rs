//! Whether a key says no to the open dialog.

use crate::{detect::verdict::Verdict, input::Input, protocol::log::DialogAnswer, screen::Modes};

/// Only a dialog whose keys are known can be denied: Esc in a picker just closes it. A denial by the mouse is not seen
/// here. It shows in how the agent's turn ends.
pub fn denies(input: Input, bytes: &[u8], verdict: &Verdict, modes: &Modes) -> bool {
    let Some(deny) = verdict.question.as_ref().and_then(|question| question.deny.as_ref()?.0.first()) else {
        return false;
    };
    if verdict.meaning_of_key(input, bytes, modes) == Some(DialogAnswer::Deny) {
        return true;
    }
    match input {
        Input::Escape | Input::Interrupt => true,
        // Only the first key is the answer. "no" and "N" begin like "n".
        Input::Text | Input::EncodedChar if !verdict.dialog_touched => {
            let (pressed, deny) = (bytes.to_ascii_lowercase(), deny.encode(modes).to_ascii_lowercase());
            pressed.starts_with(&deny) || deny.starts_with(&pressed)
        }
        _ => false,
    }
}
