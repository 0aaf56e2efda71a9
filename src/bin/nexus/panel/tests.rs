mod dialogs;
mod work;

use super::{
    action::{Job, PanelAction, QueueAction},
    model::PanelModel,
    queue::QueueAnswer,
    view,
};
use crate::{
    client::{
        answer::Answer,
        fleet::{ChangeKind, Down, News},
        machine::Machine,
        peer::Peer,
    },
    config::Config,
    internals::Screen,
    protocol::{
        picture::Picture,
        state::{Dialog, Kind, State, Status, Terminal},
        wire::{Delivery, Held, OnBusy},
    },
};
use ratatui::{
    backend::TestBackend,
    crossterm::event::{KeyCode, KeyEvent, KeyModifiers},
    style::Color,
};
use std::time::{Duration, SystemTime};

const START: SystemTime = SystemTime::UNIX_EPOCH;
const QUESTION: &str = "Run this?\n  rm -r build\n1. Yes\n2. No";

fn terminal(name: &str, state: State, program: &str) -> Terminal {
    let kind = match program {
        "zsh" => Kind::Shell,
        "cargo" => Kind::Program,
        _ => Kind::Agent,
    };
    let dialog =
        (state == State::Blocked).then(|| Dialog { id: "d1".into(), text: QUESTION.into(), ..Dialog::default() });
    let ready = state.at_input();
    let reason = format!("{program}: {state}");
    let status = Status { state, kind, program: program.into(), ready, reason, dialog, ..Status::default() };
    let since = humantime::format_rfc3339(START).to_string();
    Terminal {
        id: name.into(),
        name: name.into(),
        cwd: format!("/srv/projects/{name}"),
        since,
        status,
        ..Terminal::default()
    }
}

fn hear(model: &mut PanelModel, event: ChangeKind, terminal: Terminal) {
    let branch = (terminal.status.kind == Kind::Agent).then(|| "feature/long-branch-name".into());
    model.hear(News::Terminal { event, peer: Peer::here(terminal).into(), branch });
}

fn pass(model: &mut PanelModel, seconds: u64) -> Vec<Job> {
    model.advance(model.now + Duration::from_secs(seconds))
}

fn fleet() -> PanelModel {
    let mut config = Config::default();
    config.panel.presets = vec!["Run the tests.".into()];
    let mut model = PanelModel::new(&[Machine::default()], &config, String::new(), START);
    let mut draft = terminal("1", State::Idle, "zsh");
    draft.status.draft = true;
    draft.status.ready = false;
    for terminal in [
        draft,
        Terminal { queued: 2, ..terminal("web", State::Thinking, "codex") },
        Terminal { unseen: true, ..terminal("日本語のターミナルの名前", State::Waiting, "gemini") },
        terminal("api", State::Blocked, "claude"),
        Terminal { muted: true, ..terminal("build", State::Running, "cargo") },
    ] {
        hear(&mut model, ChangeKind::Present, terminal);
    }
    model.hear(News::UpToDate(Machine::default()));
    pass(&mut model, 125);
    model
}

fn show(model: &mut PanelModel, id: &str, text: &str, dialog: &str) {
    let mut screen = Screen::new(100, 40);
    screen.feed(text.replace('\n', "\r\n").as_bytes());
    model.show(id, Ok(Picture { rows: screen.runs(), dialog: Some(dialog.into()) }));
}

/// `↑`, `↓` and `⎋` stand for those keys.
fn press(model: &mut PanelModel, keys: &str) -> Vec<PanelAction> {
    let key = |c| match c {
        '\r' => KeyCode::Enter.into(),
        '\n' => KeyEvent::new(KeyCode::Char('j'), KeyModifiers::CONTROL),
        '\t' => KeyCode::Tab.into(),
        '↑' => KeyCode::Up.into(),
        '↓' => KeyCode::Down.into(),
        '⎋' => KeyCode::Esc.into(),
        c => KeyCode::Char(c).into(),
    };
    keys.chars().flat_map(|c| model.press(key(c))).collect()
}

fn draw(model: &mut PanelModel, cols: u16, rows: u16) -> TestBackend {
    let mut terminal = ratatui::Terminal::new(TestBackend::new(cols, rows)).unwrap();
    terminal.draw(|frame| view::draw(frame, model)).unwrap();
    terminal.backend().clone()
}

/// Each send as its terminal, its payload, and what the gate is likely to say.
fn sends(actions: &[PanelAction]) -> Vec<(&str, &str, Delivery)> {
    let plans = actions
        .iter()
        .filter_map(|action| if let PanelAction::Run(Job::Send(plan)) = action { Some(plan) } else { None });
    plans.map(|plan| (&*plan.terminal().name, plan.request.payload.summary(), plan.dry_run().receipt.result)).collect()
}

/// Each answer, after the id of its dialog.
fn answers(actions: &[PanelAction]) -> Vec<(&str, Answer)> {
    let requests = actions.iter().filter_map(|action| match action {
        PanelAction::Run(Job::Answer(_, request)) => Some(request),
        _ => None,
    });
    requests.map(|request| (&*request.dialog_id, request.answer)).collect()
}

fn names(model: &PanelModel) -> Vec<&str> {
    model.shown().iter().map(|row| &*row.peer.terminal.name).collect()
}

#[test]
fn pictures_of_each_mode() {
    let mut model = fleet();
    show(&mut model, "api", &format!("earlier words{}\x1b[31m{QUESTION}", "\n".repeat(30)), "d1");
    model.hear(News::Down(
        Machine::all(&["box".into()], &Default::default()).remove(0),
        Down { host: "box".into(), reason: "Connection refused".into() },
    ));
    insta::assert_snapshot!("list", draw(&mut model, 80, 24));
    insta::assert_snapshot!("wide", draw(&mut model, 180, 14));
    press(&mut model, "?");
    insta::assert_snapshot!("help", draw(&mut model, 80, 24));
    press(&mut model, " asFirst line\n二行目");
    insta::assert_snapshot!("message", draw(&mut model, 80, 24));
    press(&mut model, "\r");
    insta::assert_snapshot!("busy", draw(&mut model, 80, 24));
    for action in press(&mut model, "s") {
        if let PanelAction::Run(Job::Send(plan)) = action {
            let mut report = plan.dry_run();
            report.receipt.result =
                if report.receipt.result.succeeded() { Delivery::Submitted } else { Delivery::Skipped };
            model.report(report);
        }
    }
    model.colours = false;
    let plain = draw(&mut model, 80, 24);
    assert!(plain.buffer().content.iter().all(|cell| (cell.fg, cell.bg) == (Color::Reset, Color::Reset)));
    insta::assert_snapshot!("results_without_colour", plain);
}

#[test]
fn any_size_can_be_drawn() {
    for keys in ["", "?", "z", "stext", "astext\r", "u", "b", "d", "o", "ax", "f"] {
        let mut model = fleet();
        show(&mut model, "api", QUESTION, "d1");
        press(&mut model, keys);
        for (cols, rows) in [(0, 0), (1, 1), (3, 50), (20, 5), (300, 2)] {
            assert_eq!(draw(&mut model, cols, rows).buffer().area.width, cols);
        }
    }
}

#[test]
fn the_selection_stays_and_the_order_waits_for_the_hand() {
    let mut model = fleet();
    press(&mut model, "jj");
    hear(&mut model, ChangeKind::Changed, terminal("web", State::Blocked, "codex"));
    pass(&mut model, 1);
    assert_eq!((names(&model)[4], model.position()), ("web", Some(2)));
    pass(&mut model, 1);
    assert_eq!((names(&model)[1], model.current().unwrap().id().as_str()), ("web", "1"));
    hear(&mut model, ChangeKind::Closed, terminal("1", State::Idle, "zsh"));
    assert_eq!(model.current().unwrap().id(), "build");
    press(&mut model, "/CODEX blocked\r");
    assert_eq!((names(&model), model.position()), (vec!["web"], Some(0)));
}

#[test]
fn only_a_dialog_that_could_be_read_is_approved() {
    let mut model = fleet();
    assert_eq!(answers(&press(&mut model, "y")), [], "there is no picture yet");
    show(&mut model, "api", QUESTION, "d0");
    pass(&mut model, 1);
    assert_eq!(answers(&press(&mut model, "y")), [], "the picture is of another dialog");
    show(&mut model, "api", QUESTION, "d1");
    draw(&mut model, 80, 24);
    assert_eq!(answers(&press(&mut model, "y")), [], "it has only just appeared");
    pass(&mut model, 1);
    assert_eq!(answers(&press(&mut model, "yy")), [("d1", Answer::Approve)]);

    pass(&mut model, 2);
    draw(&mut model, 80, 11);
    assert_eq!(answers(&press(&mut model, "y")), [], "its start is cut off");
    assert!(draw(&mut model, 80, 11).to_string().contains("rm -r build"));
    assert_eq!(answers(&press(&mut model, "y")), [], "the key may be held");
    pass(&mut model, 2);
    assert_eq!(answers(&press(&mut model, "y")).len(), 1);
}

#[test]
fn a_message_written_for_an_agent_does_not_go_to_its_shell() {
    let mut model = fleet();
    press(&mut model, "/gemini\rstidy up");
    hear(&mut model, ChangeKind::Changed, terminal("日本語のターミナルの名前", State::Idle, "zsh"));
    assert_eq!(sends(&press(&mut model, "\r"))[0].2, Delivery::Skipped);
}

#[test]
fn messages_are_recalled_and_never_lost() {
    let mut model = fleet();
    model.messages = vec!["old".into(), "two\nlines".into()];
    press(&mut model, "/gemini\r");
    for (keys, text) in [
        ("mine↑↑↑", "old"),
        ("mine↑↓", "mine"),
        ("\t", "Run the tests."),
        ("mine\t\t", "mine"),
        ("kept⎋s", "kept"),
        ("↑", "kept"),
    ] {
        assert_eq!(sends(&press(&mut model, &format!("s{keys}\r")))[0].1, text, "{keys}");
    }
}

#[test]
fn it_wakes_only_for_what_will_change_and_a_long_look_counts() {
    let mut model = fleet();
    draw(&mut model, 80, 24);
    assert_eq!(model.next_wake(), Some(Duration::from_secs(55)));
    press(&mut model, "j");
    assert!(pass(&mut model, 1).is_empty());
    assert!(matches!(&pass(&mut model, 1)[..], [Job::Relabel(_, label)] if label.seen));
    for name in ["api", "web", "build"] {
        hear(&mut model, ChangeKind::Changed, terminal(name, State::Waiting, "codex"));
    }
    assert_eq!(model.next_wake(), None);
}

fn held(text: &str) -> Held {
    let send_id = format!("s-{text}");
    Held { send_id, text: text.into(), sender: String::new(), dropped: None, paused: None, after_success: false }
}

fn queue_actions(actions: Vec<PanelAction>) -> Vec<QueueAction> {
    let of_queue = |action| if let PanelAction::Run(Job::Queue(_, action)) = action { Some(action) } else { None };
    actions.into_iter().filter_map(of_queue).collect()
}

#[test]
fn a_paused_queue_comes_after_the_questions_and_shows_its_cause() {
    let mut model = fleet();
    let cause = Some("a dialog was denied".to_string());
    let web =
        Terminal { queued: 2, dropped: 1, queue_paused: cause.clone(), ..terminal("web", State::Waiting, "codex") };
    hear(&mut model, ChangeKind::Changed, web);
    pass(&mut model, 1);
    assert_eq!(names(&model)[..2], ["api", "web"]);
    assert_eq!(queue_actions(press(&mut model, "ju")), [QueueAction::List]);
    let rows = vec![
        Held { dropped: Some("dropped: codex has exited".into()), ..held("lost") },
        Held { paused: cause, ..held("push") },
        held(&"a long text ".repeat(10)),
    ];
    model.hear_of_queue("web", QueueAnswer::Rows(rows));
    press(&mut model, "j");
    let problem = "web: a problem that takes more than one row of the panel to describe; and then its remedy";
    model.hear_of_queue("web", QueueAnswer::Problem(problem.into()));
    insta::assert_snapshot!("queue", draw(&mut model, 80, 24));
}

#[test]
fn no_key_lands_on_another_held_text_and_an_edit_outlives_its_terminal() {
    let mut model = fleet();
    press(&mut model, "/codex\ru");
    model.hear_of_queue("web", QueueAnswer::Rows(vec![held("first"), held("second")]));
    press(&mut model, "x");
    model.hear_of_queue("web", QueueAnswer::Rows(vec![held("second")]));
    assert_eq!(queue_actions(press(&mut model, "x⎋")), [], "the text to withdraw has gone out");
    assert_eq!(queue_actions(press(&mut model, "exxr")), [QueueAction::BeginEdit { send_id: "s-second".into() }]);

    model.hear_of_queue("web", QueueAnswer::TextToEdit("second".into()));
    press(&mut model, " thoughts");
    hear(&mut model, ChangeKind::Closed, terminal("web", State::Thinking, "codex"));
    pass(&mut model, 1);
    assert_eq!(model.unsent, "second thoughts");
}

#[test]
fn an_old_proxy_gets_a_plain_queue_and_the_panel_says_so() {
    for (revision, on_busy) in [(0, OnBusy::Queue), (1, OnBusy::AfterSuccess)] {
        let mut model = fleet();
        hear(&mut model, ChangeKind::Changed, Terminal { revision, ..terminal("web", State::Thinking, "codex") });
        let actions = press(&mut model, "/codex\rspush\rq");
        assert!(matches!(&actions[0], PanelAction::Run(Job::Send(plan)) if plan.request.on_busy == on_busy));
        assert_eq!(model.notice.is_some(), revision == 0);
    }
}
