//! Reading entries as they are appended.

use super::{filter::Filter, folder::LogFolder, line::Skipped};
use crate::protocol::log::Entry;
use std::{
    fs::File,
    io,
    os::unix::fs::{FileExt, MetadataExt},
    rc::Rc,
};

/// A reader's place in the newest segment. It keeps the file open, so that removing entries does not move it.
#[derive(Default)]
pub struct Tail {
    number: u64,
    file: Option<Rc<File>>,
    offset: u64,
}

impl Tail {
    pub(super) fn at(number: u64, file: Rc<File>, offset: u64) -> Self {
        Self { number, file: Some(file), offset }
    }

    /// The entries that have come since the last call.
    pub fn advance(&mut self, folder: &LogFolder, filter: &Filter, skipped: &mut Skipped) -> io::Result<Vec<Entry>> {
        // A segment that has a successor in this list has stopped growing before it is read.
        let segments = folder.segments()?;
        let mut lines = self.read_on()?;
        let was_removed = self.file.as_ref().is_some_and(|file| file.metadata().is_ok_and(|own| own.nlink() == 0));
        if was_removed && segments.last().is_none_or(|newest| newest.number <= self.number) {
            // So was the whole folder, and the numbers start again.
            *self = Self::default();
        }
        for segment in &segments {
            if segment.number > self.number
                && let Some(file) = segment.open()?
            {
                *self = Self::at(segment.number, file.into(), 0);
                lines.extend(self.read_on()?);
            }
        }
        let entries = lines.split(|&byte| byte == b'\n').filter_map(|line| skipped.entry_in(line));
        Ok(entries.filter(|entry| filter.passes(entry)).map(|entry| *entry).collect())
    }

    /// Only whole lines.
    fn read_on(&mut self) -> io::Result<Vec<u8>> {
        let Some(file) = &self.file else { return Ok(Vec::new()) };
        let mut bytes = vec![0; file.metadata()?.len().saturating_sub(self.offset) as usize];
        file.read_exact_at(&mut bytes, self.offset)?;
        bytes.truncate(memchr::memrchr(b'\n', &bytes).map_or(0, |end| end + 1));
        self.offset += bytes.len() as u64;
        Ok(bytes)
    }
}
