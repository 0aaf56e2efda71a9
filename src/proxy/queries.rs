//! Answers to the queries on the control socket.

use super::control::{Client, Interest};
use crate::{
    protocol::{
        clock::Time,
        state::{Terminal, check_label},
        wire::{Label, Query, Receipt, Reply, TurnReport},
    },
    screen::Position,
    session::{Effect, Session},
};
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

const MAX_TAGS: usize = 32;

/// Whether the answer depends on a judgement made now.
pub fn needs_judgement(query: &Query) -> bool {
    !matches!(query, Query::Follow { .. } | Query::Label(_) | Query::Queue { .. } | Query::Close)
}

pub fn relabel(terminal: &mut Terminal, label: &Label) {
    let valid = |label: &&String| check_label(label).is_ok();
    terminal.name = label.name.iter().find(valid).unwrap_or(&terminal.name).clone();
    terminal.muted = label.muted.unwrap_or(terminal.muted);
    terminal.tags.retain(|tag| !label.remove_tags.contains(tag));
    for tag in label.add_tags.iter().filter(valid) {
        if !terminal.tags.contains(tag) && terminal.tags.len() < MAX_TAGS {
            terminal.tags.push(tag.clone());
        }
    }
}

/// Answers a query, and sets what the client hears of from now on.
pub fn answer(
    query: Query,
    client: &mut Client,
    session: Option<&mut Session>,
    terminal: &Terminal,
    now: Time,
) -> Vec<Effect> {
    let state = || Reply::State(Box::new(terminal.clone()));
    let mut effects = Vec::new();
    let (replies, interest) = match (query, session) {
        (Query::Attach { .. } | Query::Close, _) if !terminal.windowless => {
            (vec![Reply::Error("it has a window".into())], Interest::Nothing)
        }
        (Query::Label(_) | Query::Close, _) => (vec![state()], Interest::Nothing),
        (Query::Watch { output }, _) => (vec![state()], Interest::Watch { output: output.then(Position::default) }),
        (Query::Follow { send_id, turn }, session) => {
            let known = session.and_then(|session| session.peek(&send_id));
            let mut replies = known.map_or(Vec::new(), replies_about);
            replies.retain(|reply| !matches!(reply, Reply::Turn(known) if known.outcome.is_none() || !turn));
            (replies, Interest::Send { send_id, turn })
        }
        (_, None) => (vec![Reply::Error(terminal.status.reason.clone())], Interest::Nothing),
        (Query::Peek { send_id }, Some(session)) => {
            let unknown =
                Reply::Error(format!("this terminal does not remember {send_id}; it keeps only its recent sends"));
            (session.peek(&send_id).map_or(vec![unknown], replies_about), Interest::Nothing)
        }
        (Query::Read { part }, Some(session)) => (vec![Reply::Turn(session.read(part))], Interest::Nothing),
        (Query::Pictures, Some(_)) => (Vec::new(), Interest::Pictures { sent: None }),
        (Query::Attach { cols, rows }, Some(_)) => {
            (vec![Reply::Accepted], Interest::Attached { size: (cols, rows), in_step: false })
        }
        (Query::History { outputs }, Some(session)) => {
            (vec![Reply::History(session.history(outputs, now))], Interest::Nothing)
        }
        (Query::Explain, Some(session)) => {
            (vec![state(), Reply::Explanation(Box::new(session.explain(now)))], Interest::Nothing)
        }
        (Query::Record, Some(session)) => {
            (session.cast_opening(now).into_iter().map(Reply::Cast).collect(), Interest::Recording)
        }
        (Query::Queue { cancel }, Some(session)) => {
            let listed;
            (listed, effects) = session.queue(&cancel, now);
            (vec![Reply::Queue(listed)], Interest::Nothing)
        }
    };
    replies.iter().for_each(|reply| client.tell(reply));
    client.interest = interest;
    effects
}

fn replies_about((receipt, turn): (Option<Receipt>, Option<TurnReport>)) -> Vec<Reply> {
    [receipt.map_or(Reply::Accepted, Reply::Receipt)].into_iter().chain(turn.map(Reply::Turn)).collect()
}

/// Sends a watcher the output that is new to it, or may have changed.
pub fn stream_output(client: &mut Client, session: &mut Session) {
    if let Interest::Watch { output: Some(from) } = &mut client.interest {
        let output = session.output_from(std::mem::replace(from, session.screen_top())).output;
        client.tell(&Reply::Output(output));
    }
}

/// Sends a viewer the screen if it has changed. One that is behind skips pictures.
pub fn stream_picture(client: &mut Client, session: &Session) {
    if matches!(client.interest, Interest::Pictures { .. }) && client.behind() == 0 {
        let picture = session.picture();
        let shown =
            Interest::Pictures { sent: Some(BuildHasherDefault::<DefaultHasher>::default().hash_one(&picture)) };
        if client.interest != shown {
            client.interest = shown;
            client.tell(&Reply::Picture(picture));
        }
    }
}
