use super::{
    Effect, Event, Session,
    cast::{CastHeader, Kernel},
    replay::{Change, Replay},
};
use crate::{
    detect::{Catalog, Root, Source},
    fuzz::tests::seeded,
    protocol::{
        clock::{Time, ms},
        probe::{Probe, Process},
        state::State,
        wire::{Outcome, Part},
    },
};
use proptest::{prelude::*, sample::select};

const RECORDINGS: [(&str, &str); 5] = [
    ("claude", include_str!("../../tests/recordings/claude-narrow.cast")),
    ("codex", include_str!("../../tests/recordings/codex-narrow.cast")),
    ("gemini", include_str!("../../tests/recordings/gemini-narrow.cast")),
    ("opencode", include_str!("../../tests/recordings/opencode-narrow.cast")),
    ("aider", include_str!("../../tests/recordings/aider-narrow.cast")),
];

fn start(program: &str, header: &CastHeader) -> Replay<'static> {
    Replay::new(header, Some(program), Catalog::new(&[]))
}

/// Plays a recording with its output cut into pieces of these sizes, up to its first marker `until`.
fn play(recording: usize, sizes: &[usize], until: &str) -> (Replay<'static>, Time) {
    let (program, text) = RECORDINGS[recording];
    let mut lines = text.lines();
    let mut replay = start(program, &serde_json::from_str(lines.next().unwrap()).unwrap());
    let (mut sizes, mut now) = (sizes.iter().cycle(), Time::ZERO);
    for (time, code, data) in lines.map(|line| serde_json::from_str::<(f64, String, String)>(line).unwrap()) {
        now = Time::from_secs_f64(time);
        match code.as_str() {
            "m" if data == until => break,
            "o" => {
                let mut rest = data.as_bytes();
                while let Some(piece) =
                    rest.split_off(..rest.len().min(*sizes.next().unwrap())).filter(|piece| !piece.is_empty())
                {
                    replay.step(now, Event::Output(piece));
                    // Any other event has the output parsed at once.
                    replay.step(now, Event::Input(b""));
                }
            }
            _ => replay.event(now, &code, &data).unwrap(),
        }
    }
    (replay, now)
}

/// A program at its empty input: one of the agents, or something with a one-line prompt.
fn at_input(which: usize) -> (Replay<'static>, Time) {
    let Some((program, prompt)) =
        which.checked_sub(RECORDINGS.len()).map(|at| [("dash", "$ "), ("python", ">>> "), ("tool", "tool> ")][at])
    else {
        let (replay, now) = play(which, &[usize::MAX], "waiting");
        return (replay, now + ms(1000));
    };
    let mut replay = start(program, &CastHeader::default());
    replay.step(ms(1), Event::Output(prompt.as_bytes()));
    (replay, ms(1000))
}

/// What these effects write to the program.
pub(super) fn text_written(effects: Vec<Effect>) -> String {
    let bytes = |effect| if let Effect::Write(bytes) = effect { bytes } else { Vec::new() };
    String::from_utf8(effects.into_iter().flat_map(bytes).collect()).unwrap()
}

fn at(changes: &[Change], time: Time) -> &Change {
    changes.iter().rfind(|change| change.time <= time.as_secs_f64()).unwrap()
}

proptest! {
    #![proptest_config(seeded(10))]

    #[test]
    fn cutting_the_output_changes_no_verdict(recording in 0..RECORDINGS.len(), sizes in prop::collection::vec(1..40usize, 1..8)) {
        prop_assert_eq!(play(recording, &sizes, "").0.finish(), play(recording, &[usize::MAX], "").0.finish());
    }
}

proptest! {
    #![proptest_config(seeded(80))]

    /// The program is slow: it draws none of the keys, though it may blink its cursor or answer other things.
    #[test]
    fn never_ready_while_a_key_is_unaccounted_for(
        which in 0..8usize,
        steps in prop::collection::vec((select(vec!["a", "é", "ab\x7f", "\x1b[200~x\x1b[201~", "\x1b[D", "\x1b[I", ""]), 0..250u64), 0..7),
    ) {
        let (mut replay, start) = at_input(which);
        replay.step(start, Event::Input(b"k"));
        let mut now = start;
        for (keys, gap) in steps {
            now += ms(gap);
            replay.step(now, if keys.is_empty() { Event::Output(b"\x1b[?12h") } else { Event::Input(keys.as_bytes()) });
        }
        let changes = replay.finish();
        prop_assert!(at(&changes, start - ms(1)).ready);
        prop_assert!(!at(&changes, start).ready);
        let during = start.as_secs_f64()..(start + ms(1999)).as_secs_f64();
        prop_assert!(changes.iter().all(|change| !change.ready || !during.contains(&change.time)), "{changes:?}");
    }
}

#[test]
fn a_program_that_never_answers_a_key_is_never_ready_again() {
    for which in 0..8 {
        let (mut replay, start) = at_input(which);
        replay.step(start, Event::Input(b"k"));
        replay.step(start + ms(600_000), Event::Input(b"\x1b[I"));
        assert!(!replay.finish().last().unwrap().ready, "{which}");
    }
}

/// opencode's screen: a transcript, the box with the caret after `text`, and a footer.
fn opencode_frame(above: &str, text: &str, footer: &str) -> String {
    format!(
        "\x1b[?2004h\x1b[H\x1b[J{above}  ┃\r\n  ┃  {text}\x1b7\r\n  ┃\r\n  ┃  Build\r\n  ╹▀▀▀▀▀▀▀▀\r\n{footer}\x1b8"
    )
}

/// Types a prompt into opencode's empty box, submits it, and has the box emptied with no sign of work.
fn submitted_to_opencode() -> (Replay<'static>, Time) {
    let mut replay = start("opencode", &CastHeader::default());
    let frame = |text| opencode_frame("", text, "");
    for (time, code, data) in [
        (0, "o", frame("")),
        (2000, "i", "hi".into()),
        (2010, "o", frame("hi")),
        (2500, "i", "\r".into()),
        (2510, "o", frame("")),
    ] {
        replay.event(ms(time), code, &data).unwrap();
    }
    (replay, ms(2510))
}

#[test]
fn a_turn_includes_what_is_drawn_just_after_its_sign_of_work_has_gone() {
    let (echo, closing) = ("  ┃  hi\r\n\r\n", "     ▣  Build · model\r\n\r\n");
    let error = "  ┃  \x1b[38;2;128;128;128mNo credit\x1b[m\r\n  ┃\r\n\r\n";
    let (pending, failed) = (format!("{echo}{closing}"), format!("{echo}{error}{closing}"));
    // The turn ends so soon that Enter is still on its way; or later, with or without a draft.
    for (length, draft) in [(60, ""), (3000, ""), (3000, "next")] {
        let (mut replay, emptied) = submitted_to_opencode();
        for (millis, code, data) in [
            (20, "o", opencode_frame(&pending, "", "⬝⬝■■■")),
            (30, "i", draft.into()),
            (40, "o", opencode_frame(&pending, draft, "⬝■■■⬝")),
            (length, "o", opencode_frame(&pending, draft, "")),
            (length + 600, "o", opencode_frame(&failed, draft, "")),
            (length + 1500, "o", "\x1b[?12h".into()),
        ] {
            replay.event(emptied + ms(millis), code, &data).unwrap();
        }
        let turn = replay.session.read(Part::Last);
        assert_eq!((turn.outcome, turn.output.as_str()), (Some(Outcome::Error), "  ┃  No credit"), "{length} {draft}");
    }
}

#[test]
fn a_turn_that_is_slow_to_show_is_not_ready_meanwhile() {
    let (mut replay, emptied) = submitted_to_opencode();
    replay.step(emptied + ms(12_000), Event::Output("\x1b7\x1b[6H⬝⬝■■■\x1b8".as_bytes()));
    replay.step(emptied + ms(13_000), Event::Output(b"\x1b7\x1b[6H\x1b[K\x1b8"));
    // Nothing shows why the turn has ended, so the screen must be still for 5 s.
    replay.step(emptied + ms(19_000), Event::Output(b"\x1b[?12h"));
    let changes = replay.finish();
    let ready_again = changes.iter().find(|change| change.ready && change.time > 2.0).unwrap();
    assert!((20.5..20.8).contains(&ready_again.time), "{changes:?}");
    assert_eq!(at(&changes, emptied + ms(11_000)).state, State::Thinking);
}

#[test]
fn a_change_of_screen_after_a_submit_is_neither_a_dialog_nor_the_turn() {
    let (mut replay, emptied) = submitted_to_opencode();
    replay.step(emptied + ms(100), Event::Output(b"\x1b[?1049h\x1b[Hloading"));
    replay.step(emptied + ms(2000), Event::Output(b"\x1b[?1049l"));
    let changes = replay.finish();
    assert!(
        changes.iter().filter(|change| change.time > 2.6).all(|change| change.state == State::Thinking),
        "{changes:?}"
    );
}

#[test]
fn an_animation_is_work_only_beside_the_box() {
    for (row, ready) in [(1, true), (5, false)] {
        let (mut replay, now) = at_input(0);
        for step in 0..10 {
            let frame = format!("\x1b7\x1b[{row}H{}\x1b8", ["/", "-"][step as usize % 2]);
            replay.step(now + ms(step * 100), Event::Output(frame.as_bytes()));
        }
        assert_eq!(at(&replay.finish(), now + ms(900)).ready, ready, "row {row}");
    }
}

#[test]
fn a_prompt_that_comes_back_shows_an_interrupt_however_late() {
    let frame = |text: &str, state: &str| {
        let rule = "─".repeat(80);
        format!("\x1b[?2004h\x1b]7501;state={state}\x07\x1b[H\x1b[J{rule}\r\n❯ {text}\x1b7\r\n{rule}\x1b8")
    };
    // After Up, it is the person who has recalled the prompt, and Esc has only left vim's insert mode.
    for (then, outcome) in [("", Outcome::Interrupted), ("\x1b[A", Outcome::Done)] {
        let mut replay = start("claude", &CastHeader::default());
        for (time, code, data) in [
            (0, "o", format!("\x1b[?1049h{}", frame("", "idle"))),
            (2000, "i", "hi".into()),
            (2010, "o", frame("hi", "idle")),
            (2500, "i", "\r".into()),
            (2510, "o", frame("", "working")),
            (3000, "i", "\x1b[27u".into()),
            (4000, "i", then.into()),
            (9000, "o", frame("hi", "idle")),
            (15_000, "o", "\x1b[?12h".into()),
        ] {
            replay.event(ms(time), code, &data).unwrap();
        }
        assert_eq!(replay.session.status.outcome, Some(outcome), "{then:?}");
    }
}

#[test]
fn during_a_delivery_keys_are_held_and_replies_are_not() {
    let mut session = Session::new(80, 24, Root::default(), Catalog::new(&[]));
    let processes = vec![Process { pid: 2, argv: vec!["tool".into()], ..Process::default() }];
    let kernel =
        Kernel { probe: Probe { group: 2, processes, reading: Some(true), ..Probe::default() }, cwd: String::new() };
    let probed = || Event::Probed { kernel: &kernel, backlog: false, epoch_ms: 0 };
    let request = serde_json::from_str(r#"{"payload": {"type": "text", "text": "hi", "enter": true}}"#).unwrap();
    let mut written = |event, millis| text_written(session.step(event, ms(millis)));
    written(Event::Output(b"tool> "), 0);
    written(Event::Request { send_id: "s".into(), request }, 1000);
    assert_eq!(written(probed(), 1000), "hi");
    assert_eq!(written(Event::Input(b"a\x1b[1;9Rb"), 1001), "\x1b[1;9R");
    written(Event::Output(b"hi"), 1002);
    assert_eq!([written(probed(), 1010), written(probed(), 1159), written(probed(), 1160)], ["", "", "\r"]);
    written(Event::Output(b"\r\n"), 1161);
    assert_eq!(written(probed(), 1170), "ab");
}

#[test]
fn a_first_prompt_may_be_kept_until_the_agent_has_started() {
    for (text, ready) in [("hello", false), ("/clear now", true)] {
        let (mut replay, now) = at_input(1);
        for (millis, code, data) in [
            (0, "i", text),
            (10, "o", &format!("\x1b7\x1b[m\x1b[K{text}")),
            (300, "i", "\r"),
            (310, "o", "\x1b8\x1b[K\x1b[2mAsk\x1b8"),
        ] {
            replay.event(now + ms(millis), code, data).unwrap();
        }
        replay.event(now + ms(10_000), "o", "\x1b[?12h").unwrap();
        assert_eq!(replay.finish().last().unwrap().ready, ready, "{text}");
    }
}

#[test]
fn half_a_frame_is_not_judged() {
    let (mut replay, now) = at_input(1);
    replay.step(now, Event::Output(b"\x1b[?2026h\x1b[?25l"));
    replay.step(now + ms(400), Event::Output(b"\x1b[?25h\x1b[?2026l"));
    let changes = replay.finish();
    assert!(changes.last().is_some_and(|last| last.ready && last.time < now.as_secs_f64()), "{changes:?}");
}

#[test]
fn a_box_with_no_caret_counts_only_without_the_focus_and_as_the_last_thing_drawn() {
    let (placeholder, dialog) = ("\x1b[2mType your message\x1b[0m", "Pick one\r\n a\r\n b\r\n c\r\n d\r\n");
    for (focus, text, below, word) in [
        ("\x1b[O", placeholder, "", "waiting"),
        ("half a thought\x1b[O", "half a thought", "", "draft"),
        ("\x1b[O", "the echo of a prompt", "", "blocked"),
        ("\x1b[O", placeholder, dialog, "blocked"),
        ("\x1b[I", placeholder, "", "blocked"),
    ] {
        let (mut replay, now) = at_input(2);
        replay.step(now, Event::Input(focus.as_bytes()));
        let frame = format!("\x1b[H\x1b[J\r\n▄▄▄▄▄▄▄▄\r\n >   {text}\r\n▀▀▀▀▀▀▀▀\r\n workspace\r\n{below}");
        replay.step(now + ms(10), Event::Output(frame.as_bytes()));
        let last = replay.finish().pop().unwrap();
        assert_eq!(
            (if last.draft { "draft" } else { last.state.name() }, last.ready),
            (word, word == "waiting"),
            "{text}{below}"
        );
    }
}

#[test]
fn new_rules_reach_a_program_that_is_running() {
    let mut replay = start("tool", &CastHeader::default());
    replay.step(ms(1), Event::Output(b"tool ready ~ "));
    let profile = "version = 1\nkind = 'repl'\n[match]\nnames = ['tool']\n[input]\nprompt = '^tool ready ~ '";
    let source = Source { name: "tool".into(), path: "tool.toml".into(), text: Ok(profile.into()) };
    let prompts = toml::from_str("cli_prompts = ['~ $']").unwrap();
    let catalogs = [Catalog::new(&[source]), Catalog::new(&[]), Catalog::new(&[]).with_settings(prompts)];
    for (second, catalog) in [10, 20, 30].into_iter().zip(catalogs) {
        replay.step(Time::from_secs(second), Event::Input(b""));
        replay.session.set_catalog(catalog);
    }
    let changes = replay.finish();
    assert_eq!([9, 19, 29, 39].map(|second| at(&changes, Time::from_secs(second)).ready), [false, true, false, true]);
}
