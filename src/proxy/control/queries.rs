//! Answers to the queries on the control socket.

use super::{ControlClient, Interest};
use crate::{
    protocol::{
        clock::Time,
        state::{Terminal, check_label},
        wire::{Label, Query, Receipt, Reply, TurnReport, ViewRequest},
    },
    screen::Position,
    session::{Effect, Session},
};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const MAX_TAGS: usize = 32;

/// Whether the answer depends on a judgement made now.
pub fn needs_judgement(query: &Query) -> bool {
    !matches!(
        query,
        Query::Follow { .. }
            | Query::Label(_)
            | Query::Queue { .. }
            | Query::ManageQueue { .. }
            | Query::EditHeld { .. }
            | Query::Close
            | Query::End { force: true, .. }
            | Query::Keep { .. }
            | Query::Showing { .. }
    )
}

pub fn relabel(terminal: &mut Terminal, label: &Label) {
    if let Some(name) = &label.name
        && check_label(name).is_ok()
    {
        terminal.name.clone_from(name);
    }
    if let Some(muted) = label.muted {
        terminal.muted = muted;
    }
    terminal.tags.retain(|tag| !label.remove_tags.contains(tag));
    for tag in &label.add_tags {
        if check_label(tag).is_ok() && !terminal.tags.contains(tag) && terminal.tags.len() < MAX_TAGS {
            terminal.tags.push(tag.clone());
        }
    }
}

/// Answers a query, and sets what the client hears of from now on.
pub fn answer(
    query: Query,
    client: &mut ControlClient,
    session: Option<&mut Session>,
    terminal: &Terminal,
    now: Time,
) -> Vec<Effect> {
    let state = || Reply::State(Box::new(terminal.clone()));
    // Unless an arm below says otherwise, the answer is all that it gets.
    client.interest = Interest::Nothing;
    match (query, session) {
        (Query::Attach { .. } | Query::Close, _) if !terminal.windowless => {
            client.tell(&Reply::Error("it has a window".into()));
        }
        (Query::Label(_) | Query::Close | Query::Keep { .. }, _) => client.tell(&state()),
        (Query::End { .. }, _) => client.tell(&Reply::Accepted),
        (Query::Showing { terminal }, _) => {
            client.tell(&Reply::Accepted);
            client.interest = Interest::Showing(terminal);
        }
        (Query::Watch { output }, _) => {
            client.tell(&state());
            client.interest = Interest::Watch { output: output.then(Position::default) };
        }
        (Query::Follow { send_id, turn: wants_turn }, session) => {
            if let Some((receipt, turn)) = session.and_then(|session| session.peek(&send_id)) {
                let turn_to_tell = turn.filter(|turn| wants_turn && turn.outcome.is_some());
                tell_of_send(client, receipt, turn_to_tell);
            }
            client.interest = Interest::Send { send_id, turn: wants_turn };
        }
        // All the rest need the session. The status tells of the panic that took it.
        (_, None) => client.tell(&Reply::Error(terminal.status.reason.clone())),
        (Query::Peek { send_id }, Some(session)) => match session.peek(&send_id) {
            Some((receipt, turn)) => tell_of_send(client, receipt, turn),
            None => {
                let problem = format!("this terminal does not remember {send_id}; it keeps only its recent sends");
                client.tell(&Reply::Error(problem));
            }
        },
        (Query::Read { part }, Some(session)) => client.tell(&Reply::Turn(session.read(part))),
        (Query::Reload, Some(_)) => client.tell(&state()),
        (Query::Pictures, Some(_)) => client.interest = Interest::Pictures { sent: None },
        (Query::Attach { cols, rows }, Some(_)) => client.attach(&ViewRequest { cols, rows, ..ViewRequest::default() }),
        (Query::View(request), Some(session)) => {
            client.attach(&request);
            session.mark_seen(now);
        }
        (Query::History { outputs }, Some(session)) => client.tell(&Reply::History(session.history(outputs, now))),
        (Query::Explain, Some(session)) => {
            let explanation = session.explain(now);
            client.tell(&state());
            client.tell(&Reply::Explanation(Box::new(explanation)));
        }
        (Query::Record, Some(session)) => {
            for line in session.cast_opening(now) {
                client.tell(&Reply::Cast(line));
            }
            client.interest = Interest::Recording;
        }
        (Query::Queue { cancel }, Some(session)) => {
            let (listed, effects) = session.queue(&cancel, now);
            client.tell(&Reply::Queue(listed));
            return effects;
        }
        (Query::ManageQueue { order }, Some(session)) => {
            let (listed, effects) = session.manage_queue(order, now);
            client.tell(&listed.map_or_else(|error| Reply::Error(error.to_string()), Reply::Queue));
            return effects;
        }
        (Query::EditHeld { send_id }, Some(session)) => {
            let (text, effects) = session.begin_edit(&send_id, now);
            if text.is_ok() {
                client.interest = Interest::Editing { send_id };
            }
            client.tell(&text.map_or_else(|error| Reply::Error(error.to_string()), Reply::HeldText));
            return effects;
        }
    }
    Vec::new()
}

fn tell_of_send(client: &mut ControlClient, receipt: Option<Receipt>, turn: Option<TurnReport>) {
    client.tell(&receipt.map_or(Reply::Accepted, Reply::Receipt));
    if let Some(turn) = turn {
        client.tell(&Reply::Turn(turn));
    }
}

/// Sends a watcher the output that is new to it, or may have changed.
pub fn stream_output(client: &mut ControlClient, session: &mut Session) {
    if let Interest::Watch { output: Some(from) } = &mut client.interest {
        let start = std::mem::replace(from, session.screen_top());
        let output = session.output_from(start).output;
        client.tell(&Reply::Output(output));
    }
}

/// Sends a viewer the screen if it has changed. One that is behind skips pictures.
pub fn stream_picture(client: &mut ControlClient, session: &Session) {
    let Interest::Pictures { sent } = client.interest else { return };
    if client.behind() > 0 {
        return;
    }
    let picture = session.picture();
    let hash = BuildHasherDefault::<DefaultHasher>::default().hash_one(&picture);
    if sent != Some(hash) {
        client.interest = Interest::Pictures { sent: Some(hash) };
        client.tell(&Reply::Picture(picture));
    }
}
