//! All that says how programs are read: the user's profiles, those that are built in, and the `[detect]` settings.

use super::{
    names::calls_itself,
    profile::{Matcher, Profile, ProfileHeader, Role},
};
use crate::{
    config::{Detect, from_table, parse_toml, table_of},
    protocol::{state::RuleSource, text::file_name},
};
use serde::de::DeserializeOwned;
use std::{
    borrow::Cow,
    cell::OnceCell,
    collections::BTreeMap,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    iter,
    rc::Rc,
};
use toml::{Spanned, de::DeTable};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 23] = built_in!(
    "claude" "codex" "gemini" "opencode" "aider" "qwen" "crush" "copilot" "pi" "cline"
    "python" "ipython" "node" "sqlite3" "psql" "gdb"
    "shell" "interpreter" "remote" "sudo" "su" "container" "multiplexer"
);

const KNOWN_AGENTS: &str = include_str!("../../profiles/known/agents.toml");
const NO_RULES: &str = "version = 1\nkind = 'agent'\n[match]\n";

/// A user's profile as it was read.
#[derive(Clone, Debug, PartialEq)]
pub struct Source {
    pub name: String,
    pub path: String,
    pub text: Result<String, String>,
}

/// A profile, parsed no further than has been needed.
struct LazyProfile {
    name: String,
    source: RuleSource,
    text: Cow<'static, str>,
    header: OnceCell<Option<ProfileHeader>>,
    profile: OnceCell<Option<Rc<Profile>>>,
}

impl LazyProfile {
    fn new(name: &str, source: RuleSource, text: Cow<'static, str>) -> Self {
        Self { name: name.into(), source, text, header: OnceCell::new(), profile: OnceCell::new() }
    }

    /// An agent of which only the name is known.
    fn without_rules(name: &str, matcher: Matcher) -> Self {
        let header = OnceCell::from(Some(ProfileHeader { kind: Role::Agent, matcher }));
        Self { header, ..Self::new(name, RuleSource::Inferred, NO_RULES.into()) }
    }

    fn header(&self) -> Option<&ProfileHeader> {
        self.header.get_or_init(|| parse(&self.name, &self.text)).as_ref()
    }

    fn profile(&self) -> Option<Rc<Profile>> {
        let parse = || {
            let mut profile: Profile = parse(&self.name, &self.text)?;
            profile.name.clone_from(&self.name);
            profile.digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.text);
            profile.source = if profile.has_no_rules() { RuleSource::Inferred } else { self.source };
            Some(Rc::new(profile))
        };
        self.profile.get_or_init(parse).clone()
    }
}

/// With `inherit = true`, a profile takes each table that it lacks from what is built in under its name.
fn parse<T: DeserializeOwned>(name: &str, text: &str) -> Option<T> {
    let mut own = table_of(text);
    if own.get("inherit").and_then(|value| value.get_ref().as_bool()) == Some(true) {
        for (key, table) in built_in_tables(name) {
            own.entry(key).or_insert(table);
        }
    }
    from_table(own)
}

fn built_in_tables(name: &str) -> DeTable<'static> {
    if let Some((_, text)) = BUILT_IN.iter().find(|(built_in, _)| *built_in == name) {
        return table_of(text);
    }
    let matcher = table_of(KNOWN_AGENTS).remove(name);
    matcher.map(|matcher| (Spanned::new(0..0, "match".into()), matcher)).into_iter().collect()
}

pub struct Catalog {
    profiles: Vec<LazyProfile>,
    /// Agents with no profile: those of `detect.agents`, and then the built-in list.
    named_agents: OnceCell<Vec<LazyProfile>>,
    /// What is wrong with the user's profiles, a line each.
    pub problems: Vec<String>,
    pub settings: Detect,
}

impl Catalog {
    /// The user's profiles come first, and each replaces a built-in one of the same name.
    pub fn new(sources: &[Source]) -> Self {
        let mut catalog = Self {
            profiles: Vec::new(),
            named_agents: OnceCell::new(),
            problems: Vec::new(),
            settings: Detect::default(),
        };
        for source in sources {
            match check(source) {
                Ok((text, warnings)) => {
                    catalog.profiles.push(LazyProfile::new(&source.name, RuleSource::User, text.to_owned().into()));
                    catalog.problems.extend(warnings);
                }
                Err(problem) => catalog.problems.push(format!("{problem}; this profile is skipped")),
            }
        }
        for (name, text) in BUILT_IN {
            if catalog.profiles.iter().all(|lazy| lazy.name != name) {
                catalog.profiles.push(LazyProfile::new(name, RuleSource::Builtin, text.into()));
            }
        }
        catalog
    }

    pub fn with_settings(self, settings: Detect) -> Self {
        Self { settings, named_agents: OnceCell::new(), ..self }
    }

    /// The list of agents is read only when no profile has served.
    fn all(&self) -> impl Iterator<Item = &LazyProfile> {
        let named_agents = || self.named_agents.get_or_init(|| self.list_named_agents());
        self.profiles.iter().chain(iter::once_with(named_agents).flatten())
    }

    fn list_named_agents(&self) -> Vec<LazyProfile> {
        let by_setting = self.settings.agents.iter().map(|entry| {
            let matcher = if entry.contains('/') {
                Matcher { paths: vec![entry.clone()], ..Matcher::default() }
            } else {
                Matcher { names: vec![entry.clone()], ..Matcher::default() }
            };
            (file_name(entry.trim_end_matches('/')).to_string(), matcher)
        });
        let mut known: BTreeMap<String, Matcher> = from_table(table_of(KNOWN_AGENTS)).unwrap_or_default();
        known.retain(|name, _| self.profiles.iter().all(|lazy| lazy.name != *name));
        let agent = |(name, mut matcher): (String, Matcher)| {
            matcher.except_args.extend(["--help", "--version"].map(String::from));
            LazyProfile::without_rules(&name, matcher)
        };
        by_setting.chain(known).map(agent).collect()
    }

    fn named(&self, name: &str) -> Option<&LazyProfile> {
        self.all().find(|lazy| lazy.name == name)
    }

    fn with_role(&self, role: Role) -> impl Iterator<Item = &LazyProfile> {
        self.profiles.iter().filter(move |lazy| lazy.header().is_some_and(|header| header.kind == role))
    }

    pub fn by_name(&self, name: &str) -> Option<Rc<Profile>> {
        self.named(name)?.profile()
    }

    /// A command that the profile called `name` would recognise.
    pub fn command_for(&self, name: &str) -> Option<&str> {
        let matcher = &self.named(name)?.header()?.matcher;
        Some(matcher.names.first().or(matcher.paths.first())?)
    }

    /// The first profile whose header passes this test.
    pub fn find(&self, test: impl Fn(&ProfileHeader) -> bool) -> Option<Rc<Profile>> {
        self.all().find(|lazy| lazy.header().is_some_and(&test))?.profile()
    }

    /// The agents that have a profile.
    pub fn agents(&self) -> impl Iterator<Item = Rc<Profile>> {
        self.with_role(Role::Agent).filter_map(LazyProfile::profile)
    }

    /// The agent that calls itself `app` in its status reports.
    pub fn agent_called(&self, app: &str) -> Option<Rc<Profile>> {
        let is_it = |lazy: &&LazyProfile| {
            let names = lazy.header().filter(|header| header.kind == Role::Agent).map(|header| &header.matcher.names);
            names.is_some_and(|names| names.iter().chain([&lazy.name]).any(|name| calls_itself(app, name)))
        };
        self.all().find(is_it)?.profile()
    }

    pub fn interpreters(&self) -> impl Iterator<Item = &Matcher> {
        self.with_role(Role::Interpreter).filter_map(|lazy| Some(&lazy.header()?.matcher))
    }
}

/// The profile of an agent that is read by inference alone.
pub fn without_rules(name: &str) -> Option<Rc<Profile>> {
    LazyProfile::without_rules(name, Matcher::default()).profile()
}

/// Whether a profile of this name has something to inherit.
pub fn is_built_in(name: &str) -> bool {
    !built_in_tables(name).is_empty()
}

/// The text of a usable profile, and the warnings about it.
fn check(source: &Source) -> Result<(&str, Vec<String>), String> {
    let text = source.text.as_ref().map_err(|error| format!("{}: {error}", source.path))?;
    let (own, warnings) = parse_toml::<Profile>(text, &source.path)?;
    let problem = if own.inherit && !is_built_in(&source.name) {
        format!("nothing called {} is built in, so there is nothing to inherit; remove `inherit`", source.name)
    } else if !own.inherit && parse::<ProfileHeader>(&source.name, text).is_none() {
        "missing field `match`".into()
    } else if !own.inherit && own.input.is_none() && own.kind == Role::Repl {
        "a REPL needs an [input] table with a `prompt`".into()
    } else {
        return Ok((text, warnings));
    };
    Err(format!("{}, line 1: {problem}", source.path))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_built_in_profile_is_valid() {
        for (name, text) in BUILT_IN {
            let source = Source { name: name.into(), path: name.into(), text: Ok(text.into()) };
            assert_eq!(Catalog::new(&[source]).problems, [""; 0]);
        }
    }

    #[test]
    fn the_list_of_agents_has_only_known_keys_and_no_agent_with_a_profile() {
        let (known, warnings) = parse_toml::<BTreeMap<String, Matcher>>(KNOWN_AGENTS, "agents.toml").unwrap();
        assert_eq!(warnings, [""; 0]);
        assert!(known.len() >= 30 && BUILT_IN.iter().all(|(name, _)| !known.contains_key(*name)));
    }

    #[test]
    fn a_profile_can_inherit_the_tables_that_it_lacks() {
        let text = "version = 1\nkind = 'agent'\ninherit = true\n[input]\nprompt = '^new '\n";
        let catalog_with =
            |name: &str| Catalog::new(&[Source { name: name.into(), path: "p".into(), text: Ok(text.into()) }]);
        let claude = catalog_with("claude").by_name("claude").unwrap();
        assert!(claude.input.as_ref().unwrap().prompt.is_match("new ") && !claude.dialog.is_empty());
        assert_eq!(catalog_with("kimi").command_for("kimi"), Some("kimi"));
        assert!(catalog_with("gizmo").problems[0].contains("nothing to inherit"));
    }

    #[test]
    fn a_broken_profile_is_skipped_with_file_and_line() {
        let text = "version = 1\nkind = \"agent\"\n[match]\n[input]\nprompt = '('\n";
        let catalog =
            Catalog::new(&[Source { name: "claude".into(), path: "p/claude.toml".into(), text: Ok(text.into()) }]);
        assert!(
            catalog.problems[0].starts_with("p/claude.toml, line 5: bad regular expression"),
            "{:?}",
            catalog.problems
        );
        assert!(catalog.by_name("claude").unwrap().rest.is_some());
    }
}
