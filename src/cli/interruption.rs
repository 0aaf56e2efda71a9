//! Ctrl-C during a wait that leaves something behind. The wait ends, so that a last word can be said.

use crate::{client::stop::Stop, protocol::clock::ms, sys::signals};
use nix::sys::signal::Signal;
use signal_hook::{flag, iterator::Signals};
use std::{
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering},
    },
    thread,
    time::Duration,
};

/// The signal takes its course after this long, even if a silent proxy or host holds up the last word.
const LAST_WORD: Duration = ms(3000);

/// The default catches nothing.
#[derive(Default)]
pub struct Interruption {
    pub stop: Stop,
    /// The signal's number, or 0. The handler itself sets it, in case the wait ends at the same moment.
    signal: Arc<AtomicUsize>,
}

impl Interruption {
    /// Catches the first SIGINT or SIGTERM. A second one ends the process at once.
    pub fn catch() -> Self {
        let interruption = Self::default();
        // A shell starts a script's background job with SIGINT ignored, and so it stays.
        let wanted = [Signal::SIGINT, Signal::SIGTERM].into_iter().filter(|&signal| !signals::is_ignored(signal));
        let numbers: Vec<_> = wanted.map(|signal| signal as i32).collect();
        let Ok(mut caught) = Signals::new(&numbers) else { return interruption };
        let has_come = Arc::new(AtomicBool::new(false));
        for &number in &numbers {
            let _ = flag::register_conditional_default(number, has_come.clone());
            let _ = flag::register(number, has_come.clone());
            let _ = flag::register_usize(number, interruption.signal.clone(), number as usize);
        }
        let stop = interruption.stop.clone();
        let signal = interruption.signal.clone();
        thread::spawn(move || {
            let Some(number) = caught.forever().next() else { return };
            signal.store(number as usize, Ordering::SeqCst);
            stop.stop();
            thread::sleep(LAST_WORD);
            signals::die_of(number);
        });
        interruption
    }

    /// If a signal has come, says the last word and ends the process as the signal would have.
    pub fn die_if_caught(&self, last_word: impl FnOnce()) {
        let number = self.signal.load(Ordering::SeqCst);
        if number != 0 {
            last_word();
            signals::die_of(number as i32);
        }
    }
}
