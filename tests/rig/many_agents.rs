//! One task for three agents, from start to finish, by the command line.
