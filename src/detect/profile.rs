//! The profile format. docs/profiles.md is its reference.

use super::{
    catalog::Catalog,
    infer,
    names::Names,
    reply_rules::ReplyRules,
    resume_rules::ResumeRules,
    timing::{INFERRED_START, USUAL_START},
};
use crate::{
    config::Pattern,
    input::{Stroke, parse_keys},
    protocol::{clock::ms, probe::Process, state::RuleSource},
    screen::{Modes, Screen},
};
use serde::Deserialize;
use std::time::Duration;

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Role {
    Agent,
    Repl,
    Remote,
    Shell,
    Interpreter,
    /// Never ready, whatever its prompt looks like.
    Program,
}

#[derive(Debug, Deserialize)]
#[serde(try_from = "u32")]
pub struct Version;

impl TryFrom<u32> for Version {
    type Error = String;

    fn try_from(version: u32) -> Result<Self, String> {
        match version {
            1 => Ok(Self),
            _ => Err(format!("this nexus reads profiles of version 1, not {version}; upgrade it")),
        }
    }
}

/// The part of a profile that is needed before its program runs.
#[derive(Debug, Deserialize)]
pub struct ProfileHeader {
    pub kind: Role,
    #[serde(rename = "match")]
    pub matcher: Matcher,
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default)]
pub struct Matcher {
    pub names: Vec<String>,
    pub paths: Vec<String>,
    pub titles: Vec<String>,
    pub scripts: Vec<String>,
    pub shared_names: Vec<String>,
    pub only_args: Vec<String>,
    pub except_args: Vec<String>,
    pub value_args: Vec<String>,
    pub code_args: Vec<String>,
    pub runs_operand: bool,
}

#[derive(Debug, Deserialize)]
pub struct Profile {
    #[serde(skip)]
    pub name: String,
    /// A hash of its text, which tells an edited profile from one that was only read again.
    #[serde(skip)]
    pub digest: u64,
    #[serde(skip)]
    pub source: RuleSource,
    #[serde(default)]
    pub inherit: bool,
    #[serde(rename = "version")]
    _version: Version,
    pub kind: Role,
    #[serde(default, rename = "match")]
    pub matcher: Matcher,
    pub input: Option<InputRule>,
    #[serde(default)]
    pub work: Signs,
    pub rest: Option<Signs>,
    #[serde(default)]
    pub finished: Signs,
    #[serde(default)]
    pub halted: Signs,
    #[serde(default)]
    pub started: Signs,
    #[serde(default)]
    pub other_mode: Signs,
    #[serde(default)]
    pub other_conversation: Signs,
    #[serde(default)]
    pub dialog: Vec<DialogRule>,
    #[serde(default)]
    pub view: Vec<ViewRule>,
    #[serde(default)]
    pub keys: KeyRules,
    #[serde(default)]
    pub timing: Timing,
    #[serde(default)]
    pub reply: ReplyRules,
    pub resume: Option<ResumeRules>,
}

impl Profile {
    /// The arguments of the first of these processes that is its program. `None` if it has put a title in their place.
    pub fn arguments_in<'a>(&self, group: &'a [Process], catalog: &Catalog) -> Option<&'a [String]> {
        let is_it = |process: &&Process| Names::of(process, catalog).fit(&self.matcher, Some(&self.name));
        let process = group.iter().filter(|process| !process.piped).find(is_it)?;
        let script = Names::of(process, catalog).script();
        let own = script.and_then(|script| process.argv.iter().position(|word| word == script)).unwrap_or(0);
        // A program that takes a title soon after its start may be seen with its arguments or without.
        self.matcher.titles.is_empty().then(|| process.argv.get(own + 1..)).flatten()
    }

    pub fn is_agent(&self) -> bool {
        self.kind == Role::Agent
    }

    pub fn always_shows_box(&self) -> bool {
        self.infers_box() || self.input.as_ref().is_some_and(InputRule::always_shown)
    }

    /// Whether it is an agent whose box is found by inference.
    pub fn infers_box(&self) -> bool {
        self.kind == Role::Agent && self.input.as_ref().is_none_or(|input| input.infer)
    }

    /// Whether it is an agent whose signs of work are found by inference, beside any that it lists.
    pub fn infers_work(&self) -> bool {
        let has_own_signs = !self.work.is_empty() || self.input.as_ref().is_some_and(|input| input.needs_paste);
        self.infers_box() || self.kind == Role::Agent && !has_own_signs
    }

    /// Whether it says no more than which program is an agent.
    pub fn has_no_rules(&self) -> bool {
        self.kind == Role::Agent && self.input.is_none() && self.work.is_empty() && self.dialog.is_empty()
    }

    /// The keys that stop its work. A guess could make an agent quit, so one that is inferred must name them itself.
    pub fn interrupt_keys(&self, screen: &Screen) -> Option<Keys> {
        match &self.keys.interrupt {
            Some(keys) => Some(keys.clone()),
            None if self.infers_box() => infer::stop_key(screen).map(Keys::of),
            None => Some(Keys::of("ctrl+c")),
        }
    }

    /// How long after its box first appears an agent still counts as starting.
    pub fn startup(&self) -> Duration {
        let usual = if self.infers_box() { INFERRED_START } else { USUAL_START };
        self.timing.startup_ms.map_or(usual, |own| ms(own.into()))
    }
}

#[derive(Debug, Deserialize)]
pub struct InputRule {
    pub prompt: Pattern,
    #[serde(default)]
    pub infer: bool,
    pub continuation: Option<Pattern>,
    pub other_mode: Option<Pattern>,
    pub more: Option<Pattern>,
    pub top: Option<Pattern>,
    pub bottom: Option<Pattern>,
    pub side_panel: Option<Pattern>,
    pub dialog_field: Option<Pattern>,
    pub placeholder: Option<Pattern>,
    pub literal_prefix: Option<String>,
    pub needs_prefix: Option<Pattern>,
    pub menu_commands: Option<Pattern>,
    #[serde(default)]
    pub margin: [u8; 2],
    always_shown: Option<bool>,
    #[serde(default)]
    pub always_placeholder: bool,
    #[serde(default)]
    pub visible_cursor: bool,
    #[serde(default)]
    pub unfocused_hides_caret: bool,
    #[serde(default)]
    pub needs_paste: bool,
    pub unframed: Option<UnframedRule>,
}

/// A second layout, as for a screen reader: the box has no frame and is drawn last, and the cursor stays at its end.
#[derive(Debug, Deserialize)]
pub struct UnframedRule {
    pub prompt: Pattern,
    pub other_mode: Option<Pattern>,
    pub status: Option<Pattern>,
}

impl InputRule {
    /// Whether this command runs only while the list of commands is open, which a space after it would close.
    pub fn runs_from_menu(&self, text: &str) -> bool {
        matches(&self.menu_commands, text)
    }

    /// What must go before this text, if the program would run it even with a space before it.
    pub fn prefix_for(&self, text: &str) -> Option<&str> {
        self.literal_prefix.as_deref().filter(|_| matches(&self.needs_prefix, text))
    }

    /// Whether the box stays on the screen during work, so that its absence means a dialog.
    pub fn always_shown(&self) -> bool {
        self.always_shown.unwrap_or(self.top.is_some() || self.bottom.is_some())
    }
}

/// Patterns for the places around the input box. Any one of them is enough.
#[derive(Debug, Default, Deserialize)]
pub struct Signs {
    pub title: Option<Pattern>,
    pub above: Option<Pattern>,
    pub transcript: Option<Pattern>,
    pub faint_above: Option<Pattern>,
    pub edge: Option<Pattern>,
    pub inside: Option<Pattern>,
    pub below: Option<Pattern>,
    pub placeholder: Option<Pattern>,
}

impl Signs {
    pub fn is_empty(&self) -> bool {
        let Self { title, above, faint_above, edge, inside, below, placeholder, transcript } = self;
        [title, above, faint_above, edge, inside, below, placeholder, transcript]
            .iter()
            .all(|pattern| pattern.is_none())
    }
}

/// A screen that takes the keys from the input box and asks nothing. The other patterns tell what goes on behind it.
#[derive(Debug, Deserialize)]
pub struct ViewRule {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    #[serde(default)]
    pub only_during_work: bool,
    pub dialog: Option<Pattern>,
    pub work: Option<Pattern>,
    pub rest: Option<Pattern>,
}

#[derive(Debug, Deserialize)]
pub struct DialogRule {
    #[serde(rename = "match")]
    pub pattern: Pattern,
    pub start: Option<Pattern>,
    pub approve: Option<Keys>,
    pub deny: Option<Keys>,
    /// The labels of the choices that approve once, and for good.
    pub once: Option<Pattern>,
    pub always: Option<Pattern>,
    /// The label of a choice that Enter does not make, as it is a text field. The keys of `deny` make it.
    pub deny_choice: Option<Pattern>,
    #[serde(default)]
    pub buttons: Vec<Button>,
    /// It only asks whether the choice in the dialog before it is meant.
    #[serde(default)]
    pub confirms: bool,
}

#[derive(Debug, Deserialize)]
pub struct Button {
    pub label: String,
    pub keys: Option<Keys>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(try_from = "String")]
pub struct Keys(pub Vec<Stroke>);

impl TryFrom<String> for Keys {
    type Error = String;

    fn try_from(source: String) -> Result<Self, String> {
        parse_keys(&source).map(Self)
    }
}

impl Keys {
    /// For sequences written in our own source.
    pub fn of(source: &str) -> Self {
        Self(parse_keys(source).unwrap_or_default())
    }

    /// Enter confirms whatever is selected or typed.
    pub fn end_in_enter(&self) -> bool {
        self.0.last() == Self::of("enter").0.last()
    }

    /// All of them at once, with no pauses.
    pub fn encode(&self, modes: &Modes) -> Vec<u8> {
        self.0.iter().flat_map(|stroke| stroke.encode(modes)).collect()
    }
}

#[derive(Debug, Default, Deserialize)]
pub struct KeyRules {
    pub submit: Option<Keys>,
    pub interrupt: Option<Keys>,
    pub interrupt_again: Option<Keys>,
    pub clear: Option<Keys>,
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct Timing {
    pub settle_ms: Option<u16>,
    pub quiet_ms: u32,
    pub startup_ms: Option<u32>,
}

impl Default for Timing {
    fn default() -> Self {
        Self { settle_ms: None, quiet_ms: 2000, startup_ms: None }
    }
}

pub fn matches(pattern: &Option<Pattern>, text: &str) -> bool {
    pattern.as_ref().is_some_and(|pattern| pattern.is_match(text))
}
