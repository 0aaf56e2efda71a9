//! The records of sends that have ended, kept so that a reply can be collected later.

use super::record::{SendRecord, SendState};
use std::collections::VecDeque;

const MAX_RECORDS: usize = 256;
const MAX_OUTPUT_BYTES: usize = 2 << 20;
/// How many dropped texts stay listed: a whole queue.
const MAX_LISTED: usize = 100;

/// The oldest first.
#[derive(Default)]
pub struct Ledger(VecDeque<SendRecord>);

impl Ledger {
    pub fn records(&self) -> impl DoubleEndedIterator<Item = &SendRecord> {
        self.0.iter()
    }

    pub fn listed(&self) -> usize {
        self.0.iter().filter(|record| is_listed(record)).count()
    }

    /// The oldest records go when there are too many, or their output is too large. The newest and the listed stay.
    pub fn add(&mut self, record: SendRecord) {
        let listed = self.listed() + usize::from(is_listed(&record));
        if listed > MAX_LISTED
            && let Some(oldest) = self.0.iter_mut().find(|old| is_listed(old))
        {
            oldest.state = SendState::Ended { listed: None };
        }
        let mut bytes = self.0.iter().chain([&record]).map(output_bytes).sum::<usize>();
        while (self.0.len() >= MAX_RECORDS || bytes > MAX_OUTPUT_BYTES)
            && let Some(oldest) = self.0.iter().position(|old| !is_listed(old))
        {
            bytes -= output_bytes(&self.0[oldest]);
            self.0.remove(oldest);
        }
        self.0.push_back(record);
    }

    /// Takes the dropped texts with these ids out of the queue's listing.
    pub fn unlist(&mut self, is_chosen: impl Fn(&str) -> bool) {
        for record in self.0.iter_mut().filter(|record| is_chosen(&record.id)) {
            record.state = SendState::Ended { listed: None };
        }
    }
}

fn is_listed(record: &SendRecord) -> bool {
    matches!(record.state, SendState::Ended { listed: Some(_) })
}

fn output_bytes(record: &SendRecord) -> usize {
    record.report.as_ref().map_or(0, |report| report.output.len())
}
