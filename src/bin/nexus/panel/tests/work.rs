//! Starting, counting, comparing and closing.

use super::*;
use crate::{
    client::checkout::Changes,
    panel::diff::{self, DiffLineKind::*},
};

const PATCH: &str =
    "diff --git a/q.sql b/q.sql\n--- a/q.sql\n+++ b/q.sql\n@@ -1,2 +1,2 @@\n--- old\r\n+\tnew\x1b[2J\n same\n";

fn counted() -> PanelModel {
    let mut model = fleet();
    let changes = Changes { files: 1, added: 120, removed: 3, ..Changes::default() };
    model.hear_count(&Machine::default(), &["/srv/projects/api".into()], Some(changes));
    model
}

#[test]
fn pictures_of_a_diff_a_start_and_a_close() {
    let mut model = counted();
    press(&mut model, "d");
    model.hear_diff("api", Ok(diff::parse(PATCH, false)));
    insta::assert_snapshot!("diff", draw(&mut model, 80, 24));
    press(&mut model, "⎋o\t\t3\t\t \t\t\tFix it.");
    insta::assert_snapshot!("start", draw(&mut model, 80, 24));
    press(&mut model, "⎋  x");
    insta::assert_snapshot!("close", draw(&mut model, 80, 24));
}

#[test]
fn a_removed_line_is_no_header() {
    let kinds: Vec<_> = diff::parse(PATCH, false).iter().map(|line| line.kind).collect();
    assert_eq!(kinds, [File, Header, Header, Hunk, Removed, Added, Context]);
}

#[test]
fn lines_are_counted_when_work_stops_and_never_by_the_clock() {
    let mut model = fleet();
    assert!(pass(&mut model, 86_400).is_empty());
    for (state, counts) in [(State::Waiting, 1), (State::Waiting, 0), (State::Thinking, 0), (State::Blocked, 1)] {
        hear(&mut model, ChangeKind::Changed, terminal("web", state, "codex"));
        assert_eq!(pass(&mut model, 1).iter().filter(|job| matches!(job, Job::Count(_))).count(), counts, "{state}");
    }
}

#[test]
fn a_bad_field_is_named_and_nothing_starts() {
    for (keys, problem) in [
        (" 'open", "Program: a quote"),
        ("\ttwo words", "Name: use 1 to 64"),
        ("\t\t0", "Count: write a number"),
        ("\t\t\t\t\tmain", "Worktree: a base"),
    ] {
        let mut model = fleet();
        assert!(press(&mut model, &format!("o{keys}\r")).is_empty());
        assert!(model.notice.as_ref().is_some_and(|notice| notice.starts_with(problem)), "{:?}", model.notice);
    }
    assert!(press(&mut fleet(), "/zsh\ro\t\t\t\t\t\t\trm is no prompt for a shell\r").is_empty());
}

#[test]
fn neither_a_close_nor_its_force_can_be_typed_ahead() {
    let mut model = fleet();
    assert!(press(&mut model, "xy").is_empty());
    pass(&mut model, 1);
    assert!(press(&mut model, "Fw").is_empty());
    pass(&mut model, 1);
    assert!(matches!(&press(&mut model, "w")[..], [PanelAction::Run(Job::Close(_, order))] if order.force));
}
