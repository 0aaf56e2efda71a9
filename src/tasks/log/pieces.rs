//! The stored text, in numbered files of one size. The first few and the last few are kept.

use crate::registry::private_file;
use std::{
    fs::{self, File},
    io,
    os::unix::fs::FileExt,
    path::{Path, PathBuf},
};

pub const PIECE_SIZE: u64 = 1_000_000;
const FIRST_PIECES: u64 = 5;
const LAST_PIECES: u64 = 5;
const PREFIX: &str = "output-";

pub fn path(folder: &Path, number: u64) -> PathBuf {
    folder.join(format!("{PREFIX}{number}"))
}

/// The numbers of the pieces that there are, in order.
pub fn numbers(folder: &Path) -> Vec<u64> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut numbers: Vec<u64> =
        entries.filter_map(|entry| entry.file_name().to_str()?.strip_prefix(PREFIX)?.parse().ok()).collect();
    numbers.sort_unstable();
    numbers
}

struct OpenPiece {
    number: u64,
    file: File,
}

pub struct PieceWriter {
    folder: PathBuf,
    open: Option<OpenPiece>,
    /// How many bytes have been stored, counting those of pieces that were removed.
    pub length: u64,
    /// How many could not be written.
    pub lost: u64,
    /// How many of those the stored text does not tell of yet.
    lost_untold: u64,
}

impl PieceWriter {
    pub fn new(folder: &Path) -> Self {
        Self { folder: folder.into(), open: None, length: 0, lost: 0, lost_untold: 0 }
    }

    /// A full disk loses output and never holds the task up.
    pub fn store(&mut self, text: &str) {
        if text.is_empty() {
            return;
        }
        if self.tell_of_loss().and_then(|()| self.append(text.as_bytes())).is_err() {
            self.lost += text.len() as u64;
            self.lost_untold += text.len() as u64;
        }
    }

    fn tell_of_loss(&mut self) -> io::Result<()> {
        if self.lost_untold > 0 {
            self.append(format!("[nexus: {} bytes could not be written here]\n", self.lost_untold).as_bytes())?;
            self.lost_untold = 0;
        }
        Ok(())
    }

    fn append(&mut self, mut bytes: &[u8]) -> io::Result<()> {
        while !bytes.is_empty() {
            let number = self.length / PIECE_SIZE;
            let offset = self.length % PIECE_SIZE;
            let piece = match self.open.take() {
                Some(piece) if piece.number == number => piece,
                _ => self.open_piece(number)?,
            };
            let room = (PIECE_SIZE - offset) as usize;
            let (fitting, rest) = bytes.split_at(bytes.len().min(room));
            if let Err(error) = piece.file.write_all_at(fitting, offset) {
                let _ = piece.file.set_len(offset);
                return Err(error);
            }
            self.open = Some(piece);
            self.length += fitting.len() as u64;
            bytes = rest;
        }
        Ok(())
    }

    /// Also removes the piece that it pushes out of the last few.
    fn open_piece(&self, number: u64) -> io::Result<OpenPiece> {
        if number >= FIRST_PIECES + LAST_PIECES {
            let _ = fs::remove_file(path(&self.folder, number - LAST_PIECES));
        }
        Ok(OpenPiece { number, file: private_file().open(path(&self.folder, number))? })
    }
}
