//! All that says how programs are read: the user's profiles, those that are built in, and the `[detect]` settings.

use super::profile::{Matcher, Profile, ProfileHeader, Role};
use crate::config::{Detect, parse_toml};
use std::{
    borrow::Cow,
    cell::OnceCell,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    rc::Rc,
};

macro_rules! built_in {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*] };
}

const BUILT_IN: [(&str, &str); 23] = built_in!(
    "claude" "codex" "gemini" "opencode" "aider" "qwen" "crush" "copilot" "pi" "cline"
    "python" "ipython" "node" "sqlite3" "psql" "gdb"
    "shell" "interpreter" "remote" "sudo" "su" "container" "multiplexer"
);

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
    text: Cow<'static, str>,
    header: OnceCell<Option<ProfileHeader>>,
    profile: OnceCell<Option<Rc<Profile>>>,
}

impl LazyProfile {
    fn new(name: &str, text: Cow<'static, str>) -> Self {
        Self { name: name.into(), text, header: OnceCell::new(), profile: OnceCell::new() }
    }

    fn header(&self) -> Option<&ProfileHeader> {
        self.header.get_or_init(|| toml::from_str(&self.text).ok()).as_ref()
    }

    fn profile(&self) -> Option<Rc<Profile>> {
        let parse = || {
            let mut profile: Profile = toml::from_str(&self.text).ok()?;
            profile.name.clone_from(&self.name);
            profile.digest = BuildHasherDefault::<DefaultHasher>::new().hash_one(&self.text);
            Some(Rc::new(profile))
        };
        self.profile.get_or_init(parse).clone()
    }
}

pub struct Catalog {
    profiles: Vec<LazyProfile>,
    /// What is wrong with the user's profiles, a line each.
    pub problems: Vec<String>,
    pub settings: Detect,
}

impl Catalog {
    /// The user's profiles come first, and each replaces a built-in one of the same name.
    pub fn new(sources: &[Source]) -> Self {
        let mut catalog = Self { profiles: Vec::new(), problems: Vec::new(), settings: Detect::default() };
        for source in sources {
            match check(source) {
                Ok((text, warnings)) => {
                    catalog.profiles.push(LazyProfile::new(&source.name, text.to_owned().into()));
                    catalog.problems.extend(warnings);
                }
                Err(problem) => catalog.problems.push(format!("{problem}; this profile is skipped")),
            }
        }
        for (name, text) in BUILT_IN {
            if catalog.named(name).is_none() {
                catalog.profiles.push(LazyProfile::new(name, text.into()));
            }
        }
        catalog
    }

    pub fn with_settings(self, settings: Detect) -> Self {
        Self { settings, ..self }
    }

    fn named(&self, name: &str) -> Option<&LazyProfile> {
        self.profiles.iter().find(|lazy| lazy.name == name)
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
        self.profiles.iter().find(|lazy| lazy.header().is_some_and(&test))?.profile()
    }

    pub fn agents(&self) -> impl Iterator<Item = Rc<Profile>> {
        self.with_role(Role::Agent).filter_map(LazyProfile::profile)
    }

    pub fn interpreters(&self) -> impl Iterator<Item = &Matcher> {
        self.with_role(Role::Interpreter).filter_map(|lazy| Some(&lazy.header()?.matcher))
    }
}

/// The text of a usable profile, and the warnings about it.
fn check(source: &Source) -> Result<(&str, Vec<String>), String> {
    let text = source.text.as_ref().map_err(|error| format!("{}: {error}", source.path))?;
    let (profile, warnings) = parse_toml::<Profile>(text, &source.path)?;
    if profile.input.is_none() && matches!(profile.kind, Role::Agent | Role::Repl) {
        return Err(format!("{}, line 1: an agent or REPL needs an [input] table with a `prompt`", source.path));
    }
    Ok((text, warnings))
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
