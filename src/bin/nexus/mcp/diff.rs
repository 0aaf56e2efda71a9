//! The tool that shows the work in checkouts.

use super::{
    access::{Policy, Server},
    choosing::{self, TerminalsAndWorktrees},
    tool::{MAX_OUTPUT, Nature, Tool},
};
use crate::{
    client::{
        checkout::{Checkout, DiffStyle, NoRepository},
        in_batches,
        stop::Stop,
    },
    protocol::text::shorten,
};
use anyhow::{Result, bail};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// The width of a line of `stat`: enough for most paths.
const STAT_COLUMNS: usize = 120;
/// The most bytes of one character.
const LONGEST_CHARACTER: usize = 4;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct ReadDiff {
    /// Names, ids, globs or @tags. A worktree still answers to the name of a terminal that has closed
    terminals: Vec<String>,
    /// Whether to give a line for each file, in place of the patch. Default false
    stat: Option<bool>,
    /// Compare with where each left this branch, tag or commit. Default: where its worktree started, or else the main branch
    base: Option<String>,
    /// The next_offset of an earlier call, to read on in one terminal's diff
    offset: Option<usize>,
    /// The repository, for the worktree of a closed terminal that you did not start
    cwd: Option<PathBuf>,
}

#[derive(Serialize, JsonSchema)]
pub struct Diffs {
    diffs: Vec<Diff>,
    /// Why others have none
    failures: Vec<String>,
    /// Whether any is cut short. Read on in one with its next_offset
    truncated: bool,
    /// What else to know
    note: Option<&'static str>,
}

#[derive(Serialize, JsonSchema)]
struct Diff {
    name: String,
    branch: Option<String>,
    /// The top of its checkout
    path: String,
    /// The commit that it is compared with
    base: String,
    /// This and the lines are counted over the whole diff
    files: usize,
    added: u64,
    removed: u64,
    diff: String,
    /// Where the rest starts; null if there is no more
    next_offset: Option<usize>,
}

impl Tool for ReadDiff {
    const NAME: &str = "read_diff";
    const NATURE: Nature = Nature::Reads;
    const DESCRIPTION: &str = "See the work in terminals' git checkouts against their base: committed or not, new files \
        included. It stages nothing. All share 30000 bytes, so compare several with `stat`, and then read one. A long diff \
        comes in pages.";
    type Output = Diffs;

    fn call(self, server: &Server, stop: &Stop) -> Result<Diffs> {
        let TerminalsAndWorktrees { targets, leftovers } =
            choosing::with_worktrees(&self.terminals, self.cwd.as_deref(), server)?;
        let open = targets.iter().map(|target| (target.peer.checkout(), target.exact));
        let checkouts: Vec<_> = open.chain(leftovers.into_iter().map(|one| (one.checkout, one.exact))).collect();
        if self.offset.is_some_and(|offset| offset > 0) && checkouts.len() > 1 {
            bail!("offset is a place in one diff; name one terminal");
        }
        // Such a client has been given the user's terminals to read, and not their files.
        let withholds_patch = server.policy == Policy::ReadOnly && self.stat != Some(true);
        let style =
            DiffStyle { stat: (self.stat == Some(true) || withholds_patch).then_some(STAT_COLUMNS), colour: false };
        let share = MAX_OUTPUT / checkouts.len().max(1);
        let results = in_batches(&checkouts, |(checkout, _)| self.diff(checkout, style, share, stop));

        let mut diffs = Vec::new();
        let mut failures = Vec::new();
        for ((checkout, is_named), result) in checkouts.iter().zip(results) {
            match result {
                Ok(diff) => diffs.push(diff),
                Err(error) if error.is::<NoRepository>() && !is_named => {}
                Err(error) => failures.push(shorten(&format!("{}: {error:#}", checkout.name), 500)),
            }
        }
        match (diffs.is_empty(), failures.is_empty()) {
            (true, true) => bail!("none of those terminals is in a git repository; list_terminals shows where each is"),
            (true, false) => bail!(failures.join("; ")),
            (false, _) => Ok(Diffs {
                truncated: diffs.iter().any(|diff| diff.next_offset.is_some()),
                diffs,
                failures,
                note: withholds_patch
                    .then_some("this server has --read-only, so it names the files and shows no patch"),
            }),
        }
    }
}

impl ReadDiff {
    fn diff(&self, checkout: &Checkout, style: DiffStyle, limit: usize, cancelled: &Stop) -> Result<Diff> {
        if cancelled.has_come() {
            bail!("cancelled");
        }
        let changes = checkout.changes(self.base.as_deref())?;
        let offset = self.offset.unwrap_or(0);
        let mut bytes = Vec::new();
        if changes.files > 0 {
            let has_enough = Stop::default();
            let mut to_skip = offset;
            checkout.diff(self.base.as_deref(), style, &has_enough, |piece| {
                let skipped = to_skip.min(piece.len());
                to_skip -= skipped;
                bytes.extend_from_slice(&piece[skipped..]);
                if bytes.len() > limit + LONGEST_CHARACTER || cancelled.has_come() {
                    has_enough.stop();
                }
            })?;
        }
        let page = Page::of(&bytes, limit);
        Ok(Diff {
            name: checkout.name.clone(),
            branch: changes.branch,
            path: changes.path,
            base: changes.base,
            files: changes.files,
            added: changes.added,
            removed: changes.removed,
            next_offset: (page.used < bytes.len()).then(|| offset + page.used),
            diff: page.text,
        })
    }
}

/// The start of git's output, as text.
struct Page {
    text: String,
    /// How many of git's bytes that stands for. A byte that is not UTF-8 takes more room as text.
    used: usize,
}

impl Page {
    /// Its text has at most `limit` bytes. It ends with a whole line, unless the first is longer than that.
    fn of(bytes: &[u8], limit: usize) -> Self {
        let characters = bytes.utf8_chunks().flat_map(|chunk| {
            let broken = Some(chunk.invalid().len()).filter(|&length| length > 0);
            let valid = chunk.valid().chars().map(|c| (c, c.len_utf8()));
            valid.chain(broken.map(|length| (char::REPLACEMENT_CHARACTER, length)))
        });
        let mut page = Self { text: String::new(), used: 0 };
        for (character, length) in characters {
            if page.text.len() + character.len_utf8() > limit {
                let used = &bytes[..page.used];
                return match memchr::memrchr(b'\n', used) {
                    Some(last) => Self { text: String::from_utf8_lossy(&used[..=last]).into(), used: last + 1 },
                    None => page,
                };
            }
            page.text.push(character);
            page.used += length;
        }
        page
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use proptest::prelude::*;

    #[test]
    fn a_page_ends_with_a_whole_line() {
        assert_eq!(Page::of(b"one\ntwo\nthree\n", 10).text, "one\ntwo\n");
        assert_eq!(Page::of("ééé\n".as_bytes(), 5).text, "éé");
    }

    proptest! {
        #[test]
        fn pages_keep_their_limit_and_lose_nothing(bytes: Vec<u8>, limit in LONGEST_CHARACTER..40) {
            let mut rest = &bytes[..];
            let mut whole = String::new();
            while !rest.is_empty() {
                let page = Page::of(rest, limit);
                prop_assert!(page.used > 0 && page.text.len() <= limit);
                whole += &page.text;
                rest = &rest[page.used..];
            }
            prop_assert_eq!(whole, String::from_utf8_lossy(&bytes));
        }
    }
}
