//! What the panel's threads tell the one that draws.

use super::{diff::Patch, model::TurnList, queue::QueueAnswer, results::StartReport};
use crate::{
    client::{
        answer::{AnswerReport, AnswerRequest},
        checkout::Changes,
        close::CloseReport,
        fleet::News,
        machine::Machine,
        report::SendReport,
    },
    protocol::{picture::Picture, wire::TurnReport},
};
use ratatui::crossterm::event::Event;

/// Where a string comes first of two fields, it is the id of the terminal that the event is about.
pub enum PanelEvent {
    Input(Event),
    News(News),
    Picture(String, Result<Picture, String>),
    Turns(String, TurnList),
    Queue(String, QueueAnswer),
    Reply(String, Result<TurnReport, String>),
    Diff(String, Patch),
    Counted { machine: Machine, folders: Vec<String>, changes: Option<Changes> },
    Report(SendReport),
    Answered(AnswerRequest, Box<AnswerReport>),
    Started(StartReport),
    Closed(Vec<CloseReport>),
    Notice(String),
    Suspend,
    Quit,
}
