//! Ending a long call from another thread.

use super::lock;
use std::sync::{Arc, Mutex};

type Action = Box<dyn FnOnce() + Send>;

/// Holds what to do on a stop; `None` once that has come.
#[derive(Clone)]
pub struct Stop(Arc<Mutex<Option<Vec<Action>>>>);

impl Default for Stop {
    fn default() -> Self {
        Self(Arc::new(Mutex::new(Some(Vec::new()))))
    }
}

impl Stop {
    pub fn stop(&self) {
        let actions = lock(&self.0).take();
        actions.into_iter().flatten().for_each(|action| action());
    }

    pub fn has_come(&self) -> bool {
        lock(&self.0).is_none()
    }

    /// Runs `action` at the stop, or now if that is past.
    pub fn then(&self, action: impl FnOnce() + Send + 'static) {
        if let Some(actions) = lock(&self.0).as_mut() {
            return actions.push(Box::new(action));
        }
        action();
    }
}
