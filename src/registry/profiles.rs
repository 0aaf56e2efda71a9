//! The user's profile files.

use crate::{config, detect::Source};
use std::{
    fs,
    path::{Path, PathBuf},
};

pub fn profile_files(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.path());
    let hidden = |path: &PathBuf| path.file_name().is_some_and(|name| name.as_encoded_bytes().starts_with(b"."));
    let mut paths: Vec<_> =
        paths.filter(|path| path.extension().is_some_and(|end| end == "toml") && !hidden(path)).collect();
    paths.sort();
    paths
}

pub fn profile_sources(folder: &Path) -> Vec<Source> {
    let read = |path: PathBuf| Source {
        name: path.file_stem().unwrap_or_default().to_string_lossy().into(),
        text: config::read_text(&path).map_err(|error| error.to_string()),
        path: path.to_string_lossy().into(),
    };
    profile_files(folder).into_iter().map(read).collect()
}
