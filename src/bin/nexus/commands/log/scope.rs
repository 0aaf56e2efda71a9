//! Whose entries `nexus log` is about. Words also name closed terminals; options choose among the open ones.

use crate::{
    cli::{
        exit::Usage,
        print,
        targets::{self, Chosen, Reach, Targets},
    },
    client::{fleet::Fleet, log::LogQuery, machine::Machine, select},
};
use anyhow::Result;

pub struct Scope {
    /// Those that have not been found to be down.
    pub machines: Vec<Machine>,
    /// The words and ids for the log to look for. With none, it is about every terminal.
    pub words: Vec<String>,
    /// The options have chosen no terminal, which must not pass for choosing all.
    pub is_empty: bool,
}

impl Scope {
    pub fn new(targets: &Targets, machines: &[Machine]) -> Result<Self> {
        let options = &targets.options;
        let words = targets.words();
        // Beside a name, `--all` would be read as all of its entries, and `--clear` would then take everyone's.
        if options.is_plain_all() && !words.is_empty() {
            return Err(Usage::error("--all means every terminal; give either that or names"));
        }
        let is_by_options = !options.is_plain_all() && (options.broadcasts() || options.filters());
        if !is_by_options && words.iter().all(|word| select::is_group(word)) {
            return Ok(Self { machines: machines.into(), words, is_empty: false });
        }
        let fleet = match Fleet::survey(machines, &options.folders()) {
            Ok(fleet) => fleet,
            // The log can be read where the terminals cannot be listed.
            Err(_) if !is_by_options => Fleet::default(),
            Err(error) => return Err(error),
        };
        print::down(&fleet.down);
        let mut answering = machines.to_vec();
        answering.retain(|machine| fleet.down.iter().all(|down| down.host != machine.name()));
        let words = if is_by_options {
            let chosen = Chosen::among(fleet, machines, targets.selector(Reach::Listing))?;
            chosen.peers().into_iter().map(|peer| peer.terminal.id).collect()
        } else {
            with_aliases(words, &fleet, &answering)?
        };
        Ok(Self { machines: answering, is_empty: words.is_empty(), words })
    }
}

/// A word is an alias only if the log has no terminal by that name.
fn with_aliases(mut words: Vec<String>, fleet: &Fleet, machines: &[Machine]) -> Result<Vec<String>> {
    let is_any_unnamed = fleet.members.iter().any(|member| member.peer.terminal.given_name().is_none());
    let is_logged = |word: &String| {
        let query = LogQuery { targets: vec![word.clone()], ..LogQuery::default() };
        machines.iter().any(|machine| !matches!(machine.last_entry(query.clone()), Ok(None)))
    };
    let to = words.iter().filter(|word| is_any_unnamed && fleet.lacks(word) && !is_logged(word)).cloned().collect();
    let mut selector = select::Selector { to, ..select::Selector::default() };
    targets::resolve_aliases(&mut selector, fleet, machines)?;
    words.extend(selector.by_alias);
    Ok(words)
}
