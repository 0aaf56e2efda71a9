//! Each CLI's dialogs: their choices, always, and a denial with a reason.
