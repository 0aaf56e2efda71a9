//! No key lands on a dialog that it was not meant for.

use super::*;
use crate::client::{
    answer::{Answer, AnswerReport, Answered},
    report::SendReport,
};

/// Goes through the loop once, this much later.
fn frame(model: &mut PanelModel, milliseconds: u64) -> String {
    model.advance(model.now + Duration::from_millis(milliseconds));
    let screen = draw(model, 80, 24).to_string();
    model.count_as_drawn(model.now);
    screen
}

fn read(model: &mut PanelModel) -> String {
    frame(model, 0);
    frame(model, 1200)
}

fn asking(name: &str, id: &str, text: &str) -> Terminal {
    let mut terminal = terminal(name, State::Blocked, "claude");
    let choices = ["Yes", "Yes, and do not ask again", "No"].map(String::from).into();
    terminal.status.dialog = Some(Dialog { id: id.into(), text: text.into(), choices, always: Some(2), yes_no: true });
    terminal
}

/// `api` and then `web` ask, and the first has been read.
fn two_dialogs() -> PanelModel {
    let mut model = fleet();
    hear(&mut model, ChangeKind::Changed, asking("api", "d1", "Run this?\n  rm -r build"));
    hear(&mut model, ChangeKind::Changed, asking("web", "d2", "Run this?\n  git push"));
    frame(&mut model, 0);
    press(&mut model, "b");
    read(&mut model);
    model
}

#[test]
fn each_key_answers_the_dialog_that_is_shown_and_the_next_follows() {
    insta::assert_snapshot!("dialogs", frame(&mut two_dialogs(), 0));
    for (key, answer) in [("y", Answer::Approve), ("a", Answer::Always), ("3", Answer::Choice(3)), ("n", Answer::Deny)]
    {
        let mut model = two_dialogs();
        assert_eq!(answers(&press(&mut model, key)), [("d1", answer)]);
        assert!(read(&mut model).contains("git push"));
        assert_eq!(answers(&press(&mut model, key)), [("d2", answer)]);
        assert!(read(&mut model).contains("No dialog is open"));
    }
}

#[test]
fn a_key_that_is_held_pressed_twice_or_typed_ahead_answers_once() {
    assert_eq!(answers(&press(&mut two_dialogs(), "yyan1")).len(), 1);
    // The pause before a keyboard repeats, and between its repeats.
    for (delay, interval) in [(150, 150), (250, 30), (660, 40), (1000, 500)] {
        let mut model = two_dialogs();
        assert_eq!(answers(&press(&mut model, "y")).len(), 1);
        for pause in [delay].into_iter().chain([interval; 10]) {
            frame(&mut model, 0);
            frame(&mut model, pause);
            assert_eq!(answers(&press(&mut model, "y")), [], "{delay} {interval}");
        }
    }
}

#[test]
fn time_counts_only_while_the_dialog_is_in_sight_and_nothing_is_pasted() {
    let mut model = two_dialogs();
    press(&mut model, "y");
    pass(&mut model, 5);
    assert_eq!(answers(&press(&mut model, "y")), [], "it was never drawn");
    frame(&mut model, 0);
    frame(&mut model, 1000);
    model.paste("y");
    frame(&mut model, 1000);
    assert_eq!(answers(&press(&mut model, "y")), [], "a paste has come between");
    read(&mut model);
    model.come_back(model.now);
    assert_eq!(answers(&press(&mut model, "y")), [], "the panel was suspended");
    read(&mut model);
    assert_eq!(answers(&press(&mut model, "okay")), [], "that is a word");
}

#[test]
fn a_dialog_that_goes_by_itself_is_followed_only_on_request() {
    for (successor, next) in [(asking("api", "d3", "Wipe?"), "d3"), (terminal("api", State::Thinking, "claude"), "d2")]
    {
        let mut model = two_dialogs();
        hear(&mut model, ChangeKind::Changed, successor);
        assert!(read(&mut model).contains("This dialog has gone"));
        assert_eq!(answers(&press(&mut model, "y")), []);
        press(&mut model, "\t");
        read(&mut model);
        assert_eq!(answers(&press(&mut model, "y")), [(next, Answer::Approve)]);
    }
}

#[test]
fn a_reason_stays_with_its_dialog() {
    let mut model = two_dialogs();
    press(&mut model, "rnot ");
    hear(&mut model, ChangeKind::Changed, asking("api", "d3", "Wipe?"));
    read(&mut model);
    let actions = press(&mut model, "that way\r");
    assert_eq!(answers(&actions), [("d1", Answer::Deny)]);
    let [PanelAction::Run(Job::Answer(_, request))] = &actions[..] else { unreachable!() };
    assert_eq!(request.message.as_deref(), Some("not that way"));
}

#[test]
fn a_long_dialog_is_approved_only_after_its_end_was_shown() {
    let mut model = fleet();
    hear(&mut model, ChangeKind::Changed, asking("api", "d1", &format!("{}rm -r ~", "true\n".repeat(20))));
    press(&mut model, "b");
    read(&mut model);
    assert_eq!(answers(&press(&mut model, "ya1 ")), []);
    assert!(frame(&mut model, 0).contains("rm -r ~"));
    assert_eq!(answers(&press(&mut model, "y")), [("d1", Answer::Approve)]);
}

#[test]
fn a_repeated_yes_or_no_to_the_panels_own_question_answers_no_dialog() {
    for keys in ["yy", "nn"] {
        let mut model = fleet();
        show(&mut model, "api", QUESTION, "d1");
        press(&mut model, "x");
        read(&mut model);
        assert_eq!(answers(&press(&mut model, keys)), []);
        read(&mut model);
        assert_eq!(answers(&press(&mut model, &keys[1..])).len(), 1);
    }
}

#[test]
fn choices_that_change_have_to_be_read_again() {
    let mut model = two_dialogs();
    let mut api = asking("api", "d1", "Run this?\n  rm -r build");
    api.status.dialog.as_mut().unwrap().choices[2] = "Yes, to everything".into();
    hear(&mut model, ChangeKind::Changed, api);
    assert!(frame(&mut model, 0).contains("Yes, to everything"));
    assert_eq!(answers(&press(&mut model, "3")), []);
}

#[test]
fn a_dialog_that_is_slow_to_close_is_not_shown_again() {
    let mut model = two_dialogs();
    let Some(PanelAction::Run(Job::Answer(peer, request))) = press(&mut model, "y").pop() else { unreachable!() };
    read(&mut model);
    press(&mut model, "y");
    // The answer's key gives it a new id.
    hear(&mut model, ChangeKind::Changed, asking("api", "d3", "Run this?\n  rm -r build"));
    assert!(read(&mut model).contains("No dialog is open"));

    // The report overtakes the news that it has closed.
    let send = SendReport::new(&peer.terminal, Delivery::Submitted, String::new());
    model.hear_of_answer(request, AnswerReport { send, answer: Some(Answered::Approved), choice: None, message: None });
    assert!(!frame(&mut model, 0).contains("✓ approved"));
    hear(&mut model, ChangeKind::Changed, terminal("api", State::Thinking, "claude"));
    let screen = frame(&mut model, 20);
    assert!(screen.contains("No dialog is open") && screen.contains("✓ approved"), "{screen}");
}
