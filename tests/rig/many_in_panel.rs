//! One task for three agents, from start to finish, by keys in the panel.
