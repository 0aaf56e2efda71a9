//! Orders for a terminal's queue.

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum QueueOrder {
    /// Pauses the text that is held now. Text sent later goes as usual.
    Pause,
    Resume,
    /// Makes this the next text to go.
    Front {
        send_id: String,
    },
    /// Changes a held text, and ends an edit of it.
    Replace {
        send_id: String,
        text: String,
    },
}
