//! Every span of time that a judgement waits for. They work together, so they stand together.

use crate::protocol::clock::ms;
use std::time::Duration;

// Keys. An empty line is believed only once every key has had time to show.

/// How long after a key's echo its whole effect is trusted to be drawn.
pub const KEY_DRAWN: Duration = ms(40);
/// The same for keys typed before the prompt came, which the shell reads only after it has drawn the prompt.
pub const KEYS_AHEAD_DRAWN: Duration = ms(100);
/// How long to wait for a key that has brought no output at all, since it may have no effect.
pub const KEY_WITHOUT_EFFECT: Duration = ms(400);
/// Typed characters that stay off the screen for this long were hot keys, and are not text on the line.
pub const HOT_KEY: Duration = ms(2000);
/// After Esc, or a key that we do not know, a person may be in the middle of a sequence for this long.
pub const KEY_SEQUENCE: Duration = ms(1000);

// One-line prompts and questions.

/// A prompt or a question is followed by at least this much silence. Output that only pauses is not.
pub const PROMPT_SILENCE: Duration = ms(60);
/// The same behind a relay, where the kernel cannot say that anything reads and the network adds gaps.
pub const REMOTE_PROMPT_SILENCE: Duration = ms(200);
/// The same for a shell's prompt whose end has no mark, since a prompt may be drawn in several steps.
pub const UNMARKED_PROMPT_SILENCE: Duration = ms(150);
/// A shell that should have hooks, and stands at a prompt for this long with no mark, has lost them.
pub const HOOKS_OVERDUE: Duration = ms(1000);

// An agent's input box.

/// How long an empty box must stand on a still screen to be ready. It is longer than a spinner's step, and longer
/// than the gap inside a repaint.
pub const CALM: Duration = ms(160);
/// The same once an agent has reported that its turn is done, and has drawn that. No spinner can be between two steps
/// then. What an agent shows next by itself, such as a question about its plan, comes with its next frame.
pub const CALM_AFTER_REPORT: Duration = ms(40);
/// Changes to the picture that are closer together than this belong to one animation.
pub const ANIMATION_GAP: Duration = ms(400);
/// Motion away from the box that lasts this long is decoration, such as a clock, and not a sign of work.
pub const DECORATION: Duration = ms(1500);
/// A working agent animates its title. A title that has not changed for this long may be stale, and is no sign.
pub const STALE_TITLE: Duration = ms(1500);
/// How long after its box first appears an agent still counts as starting, unless its profile says otherwise.
pub const USUAL_START: Duration = ms(500);
/// How long an agent still counts as starting once it has shown or reported that it has started. Codex starts its MCP
/// servers just after that, which shows as work.
pub const AFTER_START_SIGN: Duration = ms(500);
/// How long an agent's first prompt may take to show as work. Agents paint their box before they have finished
/// starting, and keep that prompt, unseen, until they have.
pub const FIRST_TURN: Duration = ms(20_000);

// How long an agent's box must be gone before that is a dialog. A box also goes for a moment during a repaint.

/// When a rule or a report knows the dialog.
pub const KNOWN_DIALOG: Duration = ms(60);
/// When nothing knows it.
pub const UNKNOWN_DIALOG: Duration = ms(250);
/// When nothing knows it and a prompt was just submitted, since the program may be changing its whole screen.
pub const UNKNOWN_DIALOG_AFTER_SUBMIT: Duration = ms(5000);
/// When it is reported and the box is still there. It cannot be read or answered until it is drawn, which can take a
/// second.
pub const UNDRAWN_DIALOG: Duration = ms(2500);
/// When the program has never shown its box, and stands still. It is then taken to be asking something.
pub const STUCK_STARTING: Duration = ms(8000);

// The life of a turn.

/// A dialog that goes by itself within this time is not announced, and so ends no wait.
pub const LASTING_DIALOG: Duration = ms(200);
/// An agent that works on for this long after Esc has taken the key for something else, unless it says otherwise.
pub const OUTLIVED_INTERRUPT: Duration = ms(3000);
/// How long a terminal must be back at an input that holds a draft before its turn is over. A program can drop its
/// sign of work before it draws its last words. With an empty input, [`CALM`] allows for that.
pub const BACK_WITH_DRAFT: Duration = ms(200);

// An agent that is read by inference.

/// How long its first box must stand before it has finished starting. A dialog of trust may yet take the box's place.
pub const INFERRED_START: Duration = ms(1500);
/// How long the screen must be still once the signs of work have gone. They also go between two steps of a turn.
pub const INFERRED_END: Duration = ms(400);
/// How long the screen must be still to end a turn with no proof: it showed no sign of work, or one that never went.
pub const UNPROVEN_REST: Duration = ms(10_000);
/// What appears within this time after a prompt has left the box has come with the turn.
pub const TURN_OPENING: Duration = ms(500);
/// A count of seconds that has not changed for this long has stopped.
pub const TIMER_TICK: Duration = ms(1300);
/// A caret that blinks is never away for this long.
pub const CARET_BLINK: Duration = ms(1000);
/// How long a caret that went with the focus may take to come back with it.
pub const CARET_AFTER_FOCUS: Duration = ms(3000);
/// Rows that appear within this time of each other were drawn as one.
pub const ONE_PAINT: Duration = ms(100);
/// How long choices beside the box must stand on a still screen to be called a dialog. A reply pauses less.
pub const DIALOG_BESIDE_BOX: Duration = ms(1500);
/// How long a still screen may show no known box before the user is told what to do about it.
pub const BOX_OVERDUE: Duration = ms(3000);
