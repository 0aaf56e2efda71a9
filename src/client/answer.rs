//! Answering a dialog, for every front end.
