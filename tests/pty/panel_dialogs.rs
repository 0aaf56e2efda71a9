//! The panel's view of open dialogs.
