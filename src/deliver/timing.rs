//! Every span of time that a delivery waits for. They work together, so they stand together.

use crate::protocol::clock::ms;
use std::time::Duration;

// Before anything is typed.

/// How long a request waits for a terminal that lacks only a moment's proof. It is longer than that proof takes.
pub const ABOUT_TO_BE_READY: Duration = ms(400);
/// How long a request waits for those before it.
pub const WAIT_IN_LINE: Duration = ms(20_000);
/// The same for one that may be queued. It is then held, so that its sender need not stay.
pub const QUEUE_IN_LINE: Duration = ms(2000);
/// A shell can turn bracketed paste on a moment after its prompt, so text that needs it waits this long.
pub const PASTE_MODE_LAG: Duration = ms(250);

// Interrupting.

/// How long interrupted work may take to stop.
pub const STOP_LIMIT: Duration = ms(10_000);
/// How long an agent may take a second Ctrl-C as the word to quit. Gemini CLI has the longest time that is known.
pub const QUIT_WINDOW: Duration = ms(3000);
/// How long a prompt that an interrupt has put back in the box must stand before it is cleared.
pub const RESTORED_PROMPT: Duration = ms(200);

// From the paste to the receipt.

/// How long a program may take to draw the text.
pub const DRAW_LIMIT: Duration = ms(10_000);
/// How long the text stands before Enter, unless the profile says otherwise. Some programs take an Enter that follows
/// a paste more closely for a line break.
pub const SETTLE: Duration = ms(150);
/// Text that was slow to appear stands as long again, up to this.
pub const LONGEST_SETTLE: Duration = ms(500);
/// How long after Enter a box that is missing shows that the text was taken, where no profile says what that means.
pub const BOX_GONE: Duration = ms(250);
/// How long the text must stay in the input after Enter before Enter is pressed again.
pub const ENTER_AGAIN: Duration = ms(1000);
/// How long a program may take to show that it has taken the text, or the answer to its dialog.
pub const TAKE_LIMIT: Duration = ms(5000);
/// How long a one-key answer must stand echoed behind a relay before the question is taken to want Enter too.
pub const ANSWER_STANDS: Duration = ms(400);
/// How long the receipt for text without Enter waits for the program to read it.
pub const READ_LIMIT: Duration = ms(1000);

// Choosing in a dialog.

/// How long an agent's dialog stands before it is answered. An agent may ignore keys at first, lest they were meant for
/// its input box: Claude Code does for 150 ms. The key is not pressed again, since a second could answer the next dialog.
pub const NEW_DIALOG: Duration = ms(300);
/// How long the highlight stands on a choice before the next arrow, or Enter.
pub const HIGHLIGHT_STANDS: Duration = ms(50);
/// The same before our first key if someone has used the dialog, since their last arrow may not show yet.
pub const EARLIER_KEYS_DRAWN: Duration = ms(400);

// Key sequences.

/// How long gated keys wait for the terminal to be ready again after an Enter among them.
pub const READY_AFTER_ENTER: Duration = ms(2000);
/// The longest interval between keys that a request can ask for.
pub const MAX_KEY_INTERVAL: Duration = ms(60_000);
