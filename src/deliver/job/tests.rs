//! A job against a terminal whose verdicts the test sets by hand.

use super::Job;
use crate::{
    deliver::{
        Action, QuitGuard, View,
        ending::{Ending, StopCause},
        gate::Decision,
    },
    detect::{Catalog, Keys, MarkTally, Question, Verdict, turn::TurnId},
    protocol::{
        clock::{Clock, ms},
        probe::Probe,
        state::{Dialog, Kind, State, Status},
        wire::{Payload, Request, Slash},
    },
    screen::Screen,
};

const PASTED: &str = "\x1b[200~hello\x1b[201~";

struct Scene {
    verdict: Verdict,
    screen: Screen,
    probe: Probe,
    marks: MarkTally,
    focused: Option<bool>,
    output_at: u64,
}

/// What one step of a job wrote, and how it ended.
type Stepped = (String, Option<Ending>);

fn wrote(bytes: &str) -> Stepped {
    (bytes.into(), None)
}

fn ended(ending: Ending) -> Stepped {
    (String::new(), Some(ending))
}

fn hello() -> Payload {
    Payload::Text { text: "hello".into(), enter: true, slash: Slash::Command }
}

impl Scene {
    fn ready(kind: Kind, state: State, program: &str) -> Self {
        let status = Status {
            kind,
            state,
            program: program.into(),
            program_pid: 2,
            ready: true,
            hooked: true,
            ..Status::default()
        };
        let profile = Catalog::new(&[]).by_name(program);
        let mut screen = Screen::new(80, 24);
        screen.feed(b"\x1b[?2004h");
        let verdict = Verdict { status, profile, input: Some(String::new()), ..Verdict::default() };
        Self { verdict, screen, probe: Probe::default(), marks: MarkTally::default(), focused: None, output_at: 0 }
    }

    /// Its settle time is 50 ms.
    fn agent() -> Self {
        Self::ready(Kind::Agent, State::Waiting, "claude")
    }

    fn shell() -> Self {
        Self::ready(Kind::Shell, State::Idle, "bash")
    }

    fn view(&self) -> View<'_> {
        View {
            verdict: &self.verdict,
            screen: &self.screen,
            probe: &self.probe,
            marks: &self.marks,
            backlog: false,
            mid_input: false,
            focused: self.focused,
            output_at: ms(self.output_at),
            quit_guard: QuitGuard::default(),
            turn: TurnId::default(),
        }
    }

    fn job(&self, payload: Payload, decision: Decision) -> Job {
        Job::new(Request::new(payload, String::new()), &decision, &self.view(), ms(0))
    }

    fn step(&self, job: &mut Job, millis: u64) -> Stepped {
        let mut actions = Vec::new();
        let ending = job.advance(&self.view(), &mut Clock::at(ms(millis)), &mut actions);
        let written = |action| if let Action::Write(bytes) = action { bytes } else { Vec::new() };
        (String::from_utf8(actions.into_iter().flat_map(written).collect()).unwrap(), ending)
    }

    fn show(&mut self, state: State, input: &str, millis: u64) {
        let status = &mut self.verdict.status;
        status.state = state;
        status.draft = !input.is_empty();
        status.ready = state.at_input() && !status.draft;
        status.dialog = None;
        self.verdict.input = Some(input.into());
        self.output_at = millis;
    }

    fn ask(&mut self, approve: &str, millis: u64) {
        self.show(State::Blocked, "", millis);
        self.verdict.input = None;
        self.verdict.status.dialog = Some(Dialog { id: "d1".into(), text: "Run it?".into(), ..Dialog::default() });
        self.verdict.question = Some(Question { approve: Some(Keys::of(approve)), ..Question::default() });
    }

    /// A job whose Enter was pressed at 60 ms.
    fn entered(&mut self) -> Job {
        let mut job = self.job(hello(), Decision::Type);
        assert_eq!(self.step(&mut job, 0), wrote(PASTED));
        self.show(State::Waiting, "hello", 10);
        assert_eq!(self.step(&mut job, 10), wrote(""));
        assert_eq!(self.step(&mut job, 60), wrote("\r"));
        job
    }
}

#[test]
fn enter_waits_until_the_whole_text_has_stood_for_the_settle_time() {
    let mut scene = Scene::agent();
    let mut job = scene.job(hello(), Decision::Type);
    assert_eq!(scene.step(&mut job, 0), wrote(PASTED));
    assert_eq!(scene.step(&mut job, 5), wrote(""));
    scene.show(State::Waiting, "hel", 10);
    assert_eq!(scene.step(&mut job, 10), wrote(""));
    scene.show(State::Waiting, "hello", 50);
    assert_eq!([scene.step(&mut job, 50), scene.step(&mut job, 99)], [wrote(""), wrote("")]);
    assert_eq!(scene.step(&mut job, 100), wrote("\r"));
    scene.show(State::Thinking, "", 110);
    assert_eq!(scene.step(&mut job, 110), ended(Ending::Taken { program: "claude".into() }));
}

#[test]
fn a_command_and_text_that_was_slow_to_appear_stand_longer() {
    for (text, drawn_at, enter_at) in [("hello", 200, 400), ("hello", 3000, 3500), ("/clear", 10, 160)] {
        let mut scene = Scene::agent();
        let payload = Payload::Text { text: text.into(), enter: true, slash: Slash::Command };
        let mut job = scene.job(payload, Decision::Type);
        scene.step(&mut job, 0);
        scene.show(State::Waiting, text, drawn_at);
        assert_eq!([scene.step(&mut job, drawn_at), scene.step(&mut job, enter_at - 1)], [wrote(""), wrote("")]);
        assert_eq!(scene.step(&mut job, enter_at), wrote("\r"));
    }
}

#[test]
fn no_enter_follows_text_that_is_unread_or_never_drawn() {
    for (input, unread) in [("hello", true), ("", false)] {
        let mut scene = Scene::agent();
        let mut job = scene.job(hello(), Decision::Type);
        scene.step(&mut job, 0);
        scene.show(State::Waiting, input, 10);
        scene.probe.unread = unread;
        assert_eq!([scene.step(&mut job, 10), scene.step(&mut job, 9_999)], [wrote(""), wrote("")]);
        assert_eq!(scene.step(&mut job, 10_000), ended(Ending::StoppedBeforeEnter(StopCause::NotDrawn)));
    }
}

#[test]
fn no_enter_follows_once_a_dialog_has_opened_or_the_program_has_gone() {
    let mut scene = Scene::agent();
    let mut job = scene.job(hello(), Decision::Type);
    scene.step(&mut job, 0);
    scene.ask("1", 10);
    assert_eq!(scene.step(&mut job, 100), ended(Ending::StoppedBeforeEnter(StopCause::DialogOpened)));

    let mut job = Scene::agent().job(hello(), Decision::Type);
    Scene::agent().step(&mut job, 0);
    let exited = StopCause::ProgramExited { program: "claude".into() };
    assert_eq!(Scene::shell().step(&mut job, 100), ended(Ending::StoppedBeforeEnter(exited)));
}

#[test]
fn an_ignored_enter_is_pressed_three_times_in_all() {
    let mut scene = Scene::agent();
    let mut job = scene.entered();
    let steps = [1059, 1060, 2060, 3059, 3060].map(|millis| scene.step(&mut job, millis));
    assert_eq!(steps, [wrote(""), wrote("\r"), wrote("\r"), wrote(""), ended(Ending::StillInInput)]);
}

#[test]
fn enter_is_not_repeated_on_other_text_or_at_a_dialog() {
    for at_dialog in [false, true] {
        let mut scene = Scene::agent();
        let mut job = scene.entered();
        if at_dialog {
            scene.ask("1", 70)
        } else {
            scene.show(State::Waiting, "hello there", 70)
        }
        assert_eq!([scene.step(&mut job, 2000), scene.step(&mut job, 5060)], [wrote(""), ended(Ending::NotSeenTaken)]);
    }
}

#[test]
fn a_shell_gets_text_and_enter_at_once_and_its_marks_say_what_became_of_them() {
    let taken = MarkTally { boundaries: 1, ..MarkTally::default() };
    let unfinished = MarkTally { continuing: true, ..MarkTally::default() };
    for (marks, ending) in [(taken, Ending::Taken { program: "bash".into() }), (unfinished, Ending::ShellWantsMore)] {
        let mut scene = Scene::shell();
        let mut job = scene.job(hello(), Decision::Type);
        assert_eq!(scene.step(&mut job, 0), wrote(&format!("{PASTED}\r")));
        assert!(!job.holds_keys());
        assert_eq!(scene.step(&mut job, 2000), wrote(""));
        scene.marks = marks;
        assert_eq!(scene.step(&mut job, 2001), ended(ending));
    }
}

#[test]
fn several_lines_wait_for_paste_mode_and_then_need_the_terminal_to_be_ready_still() {
    let mut scene = Scene::shell();
    scene.screen.feed(b"\x1b[?2004l");
    let lines = Payload::Text { text: "a\nb".into(), enter: true, slash: Slash::Command };
    let [mut refused, mut overtaken] = [lines.clone(), lines].map(|payload| scene.job(payload, Decision::Type));
    assert_eq!(scene.step(&mut refused, 249), wrote(""));
    assert!(matches!(scene.step(&mut refused, 250), (bytes, Some(Ending::Untypable(_))) if bytes.is_empty()));

    scene.screen.feed(b"\x1b[?2004h");
    scene.show(State::Running, "", 100);
    assert_eq!(scene.step(&mut overtaken, 100), ended(Ending::NotReady(String::new())));
}

#[test]
fn an_interrupted_prompt_that_comes_back_is_cleared_once() {
    let mut scene = Scene::agent();
    scene.show(State::Thinking, "", 0);
    let mut job = scene.job(hello(), Decision::Interrupt);
    assert_eq!(scene.step(&mut job, 0), wrote("\x1b"));
    scene.show(State::Waiting, "the old prompt", 100);
    let steps = [100, 299, 300, 2000].map(|millis| scene.step(&mut job, millis));
    assert_eq!(steps, [wrote(""), wrote(""), wrote("\x03"), wrote("")]);
    scene.show(State::Waiting, "", 2100);
    assert_eq!(scene.step(&mut job, 2100), wrote(PASTED));
}

#[test]
fn only_the_dialog_that_was_read_is_answered() {
    let answer = |approve, dialog: &str| Payload::Answer { approve, dialog: dialog.into() };
    let mut scene = Scene::agent();
    scene.ask("enter", 0);
    let first_step = |scene: &Scene, payload| scene.step(&mut scene.job(payload, Decision::Force), 0);
    assert_eq!(first_step(&scene, answer(true, "d0")), ended(Ending::DialogChanged));
    assert_eq!(first_step(&scene, answer(false, "d1")), ended(Ending::DialogKeysUnknown));
    scene.verdict.dialog_touched = true;
    assert_eq!(first_step(&scene, answer(true, "d1")), ended(Ending::DialogTouched));

    scene.ask("1", 0);
    let mut job = scene.job(answer(true, "d1"), Decision::Force);
    assert_eq!([scene.step(&mut job, 0), scene.step(&mut job, 100)], [wrote("1"), wrote("")]);
    scene.show(State::Thinking, "", 110);
    assert_eq!(scene.step(&mut job, 110), ended(Ending::DialogClosed));
}

#[test]
fn gated_keys_stop_at_a_question_that_earlier_ones_raised() {
    let mut scene = Scene::shell();
    let mut job = scene.job(Payload::Keys { keys: "enter y".into(), interval_ms: 0 }, Decision::Type);
    assert_eq!(scene.step(&mut job, 0), wrote("\r"));
    scene.ask("y", 10);
    let cause = StopCause::NoLongerReady { state: String::new() };
    assert_eq!(scene.step(&mut job, 10), ended(Ending::StoppedAmongKeys(cause)));
}

#[test]
fn the_focus_is_given_back_only_if_the_terminal_had_lost_it() {
    for (focused, given_back) in [(None, vec![]), (Some(false), vec![Action::Write(b"\x1b[O".into())])] {
        let mut scene = Scene::agent();
        scene.screen.feed(b"\x1b[?1004h");
        scene.focused = focused;
        let mut job = scene.job(hello(), Decision::Type);
        assert_eq!(scene.step(&mut job, 0), wrote(&format!("\x1b[I{PASTED}")));
        let mut actions = Vec::new();
        job.give_focus_back(&mut actions);
        assert_eq!(actions, given_back);
    }
}
