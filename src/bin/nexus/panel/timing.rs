//! The panel's times. Most of them keep a key from landing on something other than what the user saw.

use crate::protocol::clock::ms;
use std::time::Duration;

/// News that comes this close together shares one redraw. What the user has done is drawn at once.
pub const FRAME: Duration = ms(15);
/// A key that comes sooner after a dialog appeared was meant for something else.
pub const READING_TIME: Duration = ms(400);
/// Presses that come closer together than this may be one held key: a keyboard waits up to a second before it repeats.
pub const REPEAT_GAP: Duration = ms(1100);
/// A screen that the user has moved to and left in the preview for this long has been seen.
pub const LOOK: Duration = ms(1500);
/// Rows keep their places for this long after a key, so that the next key finds them where they were.
pub const HOLD_ORDER: Duration = ms(2000);
