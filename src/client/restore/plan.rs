//! What to do for one closed terminal. Pure.

use super::report::Remark;
use crate::{
    detect::ResumeRules,
    protocol::{
        saved::{SavedAgent, SavedTerminal, is_conversation_id, is_given_name},
        state::{Terminal, check_label},
        text::{shell_quote, shell_words, steers_terminal},
    },
};
use std::collections::HashMap;

/// What the disk says now.
pub struct Facts {
    pub has_folder: bool,
    pub has_conversation: bool,
}

/// What open terminals have, and a restored one therefore cannot.
#[derive(Default)]
pub struct Occupied {
    folders_by_name: HashMap<String, String>,
    names_by_conversation: HashMap<String, String>,
}

impl Occupied {
    pub fn by<'a>(terminals: impl Iterator<Item = &'a Terminal>) -> Self {
        let mut occupied = Self::default();
        for terminal in terminals {
            occupied.note(&terminal.name, &terminal.cwd, terminal.conversation.as_ref());
        }
        occupied
    }

    pub fn add(&mut self, name: &str, plan: &Plan) {
        self.note(name, &plan.cwd, plan.start.as_ref().and_then(|start| start.conversation.as_ref()));
    }

    fn note(&mut self, name: &str, cwd: &str, conversation: Option<&String>) {
        self.folders_by_name.insert(name.into(), cwd.into());
        self.names_by_conversation.extend(conversation.map(|id| (id.clone(), name.into())));
    }

    /// `None` for the next number.
    fn free_name(&self, wanted: &str) -> Option<String> {
        let is_free = |name: &String| !self.folders_by_name.contains_key(name);
        let numbered = (2..).map(|number| format!("{wanted}-{number}")).take_while(|_| is_given_name(wanted));
        check_label(&[wanted.to_string()].into_iter().chain(numbered).find(is_free)?).ok()
    }
}

pub enum Step {
    Open(Plan),
    /// All that it had is open already.
    Skip(Remark),
    /// It stays closed, and can be restored once the cause is mended.
    Refuse(Remark),
}

pub struct Plan {
    pub name: Option<String>,
    pub cwd: String,
    pub start: Option<AgentStart>,
    pub remarks: Vec<Remark>,
}

pub struct AgentStart {
    pub program: String,
    pub conversation: Option<String>,
    /// What is typed into the shell.
    pub line: String,
}

/// An agent's relative paths, and often its conversations, go by the folder that it was started in.
pub fn folder_of(saved: &SavedTerminal) -> &str {
    saved.agent.as_ref().map(|agent| &agent.cwd).filter(|cwd| !cwd.is_empty()).unwrap_or(&saved.cwd)
}

pub fn decide(saved: &SavedTerminal, rules: Option<&ResumeRules>, facts: &Facts, occupied: &Occupied) -> Step {
    let cwd = folder_of(saved);
    let conversation = saved.agent.as_ref().and_then(|agent| agent.conversation.as_ref());
    let holder = conversation.and_then(|conversation| occupied.names_by_conversation.get(&conversation.id));
    let has_twin = occupied.folders_by_name.get(&saved.name).is_some_and(|folder| folder == cwd);
    match holder {
        _ if !saved.held.is_empty() => {}
        Some(holder) => return Step::Skip(Remark::ConversationOpen(holder.clone())),
        None if saved.agent.is_none() && has_twin => return Step::Skip(Remark::OpenAlready),
        None => {}
    }
    if !facts.has_folder {
        return Step::Refuse(Remark::FolderGone(cwd.into()));
    }
    let mut plan = Plan { name: occupied.free_name(&saved.name), cwd: cwd.into(), start: None, remarks: Vec::new() };
    if plan.name.as_ref() != Some(&saved.name) {
        plan.remarks.push(Remark::NameTaken(saved.name.clone()));
    }
    match (&saved.agent, rules, holder) {
        (Some(_), _, Some(holder)) => plan.remarks.push(Remark::ConversationOpen(holder.clone())),
        (Some(agent), Some(rules), None) => plan.start = start(agent, rules, facts, &mut plan.remarks),
        (Some(agent), None, None) => plan.remarks.push(Remark::NoRules(agent.profile.clone())),
        (None, ..) => plan.remarks.extend(saved.program.clone().map(Remark::NotRunAgain)),
    }
    if saved.withheld > 0 {
        plan.remarks.push(Remark::Withheld(saved.withheld));
    }
    Step::Open(plan)
}

fn start(agent: &SavedAgent, rules: &ResumeRules, facts: &Facts, remarks: &mut Vec<Remark>) -> Option<AgentStart> {
    let program = agent.profile.clone();
    let mut conversation = None;
    match agent.conversation.as_ref().filter(|own| is_conversation_id(&own.id)) {
        _ if rules.args.is_empty() => remarks.push(Remark::CannotResume(program.clone())),
        None => remarks.push(Remark::ConversationUnknown),
        Some(own) if facts.has_conversation => conversation = Some(own.id.clone()),
        Some(own) if own.was_stored => remarks.push(Remark::ConversationGone(own.id.clone())),
        Some(_) => remarks.push(Remark::ConversationEmpty),
    }
    if !agent.left_out.is_empty() {
        remarks.push(Remark::LeftOut(agent.left_out.join(", ")));
    }
    let line = command_line(agent, rules, conversation.as_deref());
    if line.contains(steers_terminal) {
        remarks.push(Remark::NotStarted { program, cause: "its saved options have a control character".into() });
        return None;
    }
    Some(AgentStart { program, conversation, line })
}

fn command_line(agent: &SavedAgent, rules: &ResumeRules, conversation: Option<&str>) -> String {
    let mut words = rules.command(&agent.profile);
    let name = words.remove(0);
    if let Some(id) = conversation {
        words.extend(rules.args.iter().map(|word| word.replace("{id}", id)));
    }
    words.extend(agent.options.iter().cloned());
    let program = match &agent.path {
        Some(path) => path.strip_prefix("~/").map_or(shell_quote(path), |rest| format!("~/{}", shell_quote(rest))),
        None if agent.as_typed => shell_quote(&name),
        // An alias or a function of that name could add a prompt, or an option for the second time.
        None => format!("command {}", shell_quote(&name)),
    };
    format!("{program} {}", shell_words(&words)).trim_end().into()
}
