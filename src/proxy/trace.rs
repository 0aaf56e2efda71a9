//! `NEXUS_LOG`: the session's diagnostic lines, appended to a file that many proxies can share.
//!
//! Only a thread of its own touches the file, so that no disk can hold up a keystroke.

use crate::{config, protocol::clock::ms, registry::private_file, sys::signals};
use std::{
    fs::File,
    io::{self, Write},
    os::unix::fs::OpenOptionsExt,
    path::Path,
    process::Command,
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
        mpsc::{self, Receiver, SyncSender},
    },
    time::{Duration, SystemTime},
};

const VARIABLE: &str = "NEXUS_LOG";
/// Lines beyond this many that wait for the disk are dropped.
const MAX_WAITING: usize = 1024;
/// How long the start of a terminal waits to hear whether the file could be opened.
const OPEN_PATIENCE: Duration = ms(500);
/// How long the end of a terminal waits for its last lines to be written.
const CLOSE_PATIENCE: Duration = ms(200);

/// Has a child that may run in another folder log to the same file.
pub fn hand_on(command: &mut Command) {
    if let Some(path) = config::env_path(VARIABLE) {
        command.env(VARIABLE, path);
    }
}

struct TraceLine {
    time: SystemTime,
    text: String,
}

pub struct TraceLog {
    lines: SyncSender<TraceLine>,
    /// How many lines were dropped since the file last said so.
    dropped: Arc<AtomicU64>,
    /// The thread sends whether it could open the file, and hangs up when it has ended.
    opened: Receiver<io::Result<()>>,
}

impl TraceLog {
    /// `None` if no log is wanted, or if there can be none, which adds a warning.
    pub fn from_env(short_id: &str, warnings: &mut Vec<String>) -> Option<Self> {
        // The path is made absolute here, since the proxy follows its shell from folder to folder.
        let path = config::env_path(VARIABLE)?;
        let shown = path.display().to_string();
        let problem = match Self::start(short_id, move || open(&path)) {
            Err(error) => error,
            Ok(log) => match log.opened.recv_timeout(OPEN_PATIENCE) {
                Ok(Ok(())) => return Some(log),
                Ok(Err(error)) => error,
                Err(_) => {
                    warnings.push(format!("the log {shown} is slow to open; set {VARIABLE} to a file on a local disk"));
                    return Some(log);
                }
            },
        };
        warnings.push(format!("cannot open the log {shown}: {problem}; correct or unset {VARIABLE}"));
        None
    }

    fn start<W: Write>(short_id: &str, open: impl FnOnce() -> io::Result<W> + Send + 'static) -> io::Result<Self> {
        let (lines, waiting) = mpsc::sync_channel(MAX_WAITING);
        let (report, opened) = mpsc::channel();
        let log = Self { lines, dropped: Arc::default(), opened };
        let dropped = Arc::clone(&log.dropped);
        let short_id = short_id.to_string();
        signals::spawn_unsignalled(move || match open() {
            Ok(file) => {
                let _ = report.send(Ok(()));
                TraceWriter { file, short_id, dropped }.write_until_closed(waiting);
            }
            Err(error) => {
                let _ = report.send(Err(error));
            }
        })?;
        Ok(log)
    }

    /// Never waits.
    pub fn append(&self, text: String) {
        if self.lines.try_send(TraceLine { time: SystemTime::now(), text }).is_err() {
            self.dropped.fetch_add(1, Ordering::Relaxed);
        }
    }

    /// Gives the lines that still wait a moment to be written.
    pub fn close(self) {
        drop(self.lines);
        while self.opened.recv_timeout(CLOSE_PATIENCE).is_ok() {}
    }
}

fn open(path: &Path) -> io::Result<File> {
    // Without these flags, a FIFO would wait for a reader, and a terminal could become a supervisor's own.
    private_file().append(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)
}

struct TraceWriter<W> {
    file: W,
    short_id: String,
    dropped: Arc<AtomicU64>,
}

impl<W: Write> TraceWriter<W> {
    fn write_until_closed(mut self, lines: Receiver<TraceLine>) {
        for line in lines {
            self.note_drops(line.time);
            if self.write(line.time, &line.text).is_err() {
                self.dropped.fetch_add(1, Ordering::Relaxed);
            }
        }
        self.note_drops(SystemTime::now());
    }

    fn note_drops(&mut self, time: SystemTime) {
        let count = self.dropped.swap(0, Ordering::Relaxed);
        if count > 0 && self.write(time, &format!("log dropped {count} lines")).is_err() {
            self.dropped.fetch_add(count, Ordering::Relaxed);
        }
    }

    /// A line is one write, so that those of other proxies cannot land inside it.
    fn write(&mut self, time: SystemTime, text: &str) -> io::Result<()> {
        let line = format!("{} {} {text}\n", humantime::format_rfc3339_millis(time), self.short_id);
        self.file.write_all(line.as_bytes())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::io::Read;

    #[test]
    fn a_disk_that_hangs_holds_nobody_up_and_the_drops_are_counted() {
        let (mut reader, writer) = io::pipe().unwrap();
        let (wake, asleep) = mpsc::channel();
        let log = TraceLog::start("5d1c09be", move || Ok(asleep.recv().map(|()| writer).unwrap())).unwrap();
        for number in 0..MAX_WAITING + 7 {
            log.append(format!("line {number}"));
        }
        log.close();

        wake.send(()).unwrap();
        let mut written = String::new();
        reader.read_to_string(&mut written).unwrap();
        let texts: Vec<_> = written.lines().map(|line| line.split_once("Z 5d1c09be ").unwrap().1).collect();
        assert_eq!(texts[..2], ["log dropped 7 lines", "line 0"]);
        assert_eq!(texts.len(), MAX_WAITING + 1);
    }
}
