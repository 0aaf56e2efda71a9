//! What may be stored of how an agent was started.
//!
//! Only the options that its profile lists are kept. So no prompt and no secret gets through, however it is spelled.

use super::words::PlainWords;
use crate::{
    detect::ResumeRules,
    protocol::{
        saved::{Conversation, SavedAgent, is_conversation_id},
        text::{file_name, steers_terminal},
    },
};

/// A shorter word after the resume option is a number in a list, a name, or such as `latest`.
const SHORTEST_ID: usize = 16;
const LONGEST_VALUE: usize = 1024;
const LONGEST_NAME: usize = 48;

/// `arguments` are those of its process, if it has not written over them. `line` is the command that started it.
pub fn describe(profile: &str, rules: &ResumeRules, arguments: Option<&[String]>, line: &str) -> SavedAgent {
    let mut agent = SavedAgent { profile: profile.into(), ..SavedAgent::default() };
    let PlainWords { words, is_whole_line } = PlainWords::of(line);
    let lead = words.iter().take_while(|word| is_lead(word)).count();
    let mut typed = None;
    if words.get(lead).is_some_and(|word| file_name(word) == file_name(&rules.command(profile)[0])) {
        agent.path = Some(words[lead].clone()).filter(|word| word.contains('/') && is_storable(word));
        agent.left_out.extend(words[..lead].iter().filter_map(|word| Some(format!("{}=", variable_of(word)?))));
        typed = Some(&words[lead + 1..]);
    }
    agent.as_typed = lead == 0 && is_whole_line && typed.is_some() && arguments == typed;
    if arguments.is_none() && !(typed.is_some() && is_whole_line) {
        agent.left_out.push("any options that it hid".into());
    }
    let all = arguments.or(typed).unwrap_or_default();
    let before_operands = all.split(|word| word == "--").next().unwrap_or_default();
    sort_options(before_operands, rules, &mut agent);
    agent.conversation = resumed_id(before_operands, rules).map(|id| Conversation { id, ..Conversation::default() });
    agent
}

/// Whether this word can stand before a program's name, and leave its arguments as they are.
fn is_lead(word: &str) -> bool {
    matches!(word, "command" | "exec" | "env") || variable_of(word).is_some()
}

fn variable_of(word: &str) -> Option<&str> {
    let (name, _) = word.split_once('=')?;
    (!name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')).then_some(name)
}

fn sort_options(words: &[String], rules: &ResumeRules, agent: &mut SavedAgent) {
    for (index, word) in words.iter().enumerate() {
        // Some options have one dash and several letters.
        let is_listed = rules.flags.contains(word) || rules.options.contains(word);
        let Some(name) = (if is_listed { Some(word.as_str()) } else { option_name(word) }) else { continue };
        let following = &words[index + 1..];
        let operands = &following[..following.iter().take_while(|word| !word.starts_with('-')).count()];
        if let Some(count) = kept_values(word, name, operands, rules) {
            agent.options.extend_from_slice(&words[index..=index + count]);
            continue;
        }
        let is_expected = rules.dropped.iter().chain(&rules.args).any(|known| known == name);
        if !is_expected && !agent.left_out.iter().any(|known| known == name) {
            agent.left_out.push(name.into());
        }
    }
}

/// The name alone, without a value that is joined to it.
fn option_name(word: &str) -> Option<&str> {
    let name = word.split('=').next()?;
    let is_plain =
        |name: &&str| name.len() <= LONGEST_NAME && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-');
    match name.strip_prefix('-')? {
        long if long.starts_with('-') => Some(name).filter(is_plain),
        _ => name.get(..2).filter(is_plain),
    }
}

/// How many of the operands that follow it are this option's values. `None` if it is not kept.
fn kept_values(word: &str, name: &str, operands: &[String], rules: &ResumeRules) -> Option<usize> {
    let is_list = rules.lists.iter().any(|list| list == name);
    let takes = |value: &str| {
        let allows = |option: &String| match option.split_once(' ') {
            Some((own, start)) => own == name && value.starts_with(start),
            None => option == name,
        };
        is_storable(value) && (is_list || rules.options.iter().any(allows))
    };
    if rules.flags.iter().any(|flag| flag == word) {
        // To many parsers, `--flag false` turns it off.
        return operands.first().is_none_or(|next| next != "false").then_some(0);
    }
    if word != name {
        let joined = &word[name.len()..];
        // A prompt that starts with a dash can look like a short option with its value.
        let value = joined.strip_prefix('=').or(Some(joined).filter(|value| !value.contains(' ')))?;
        return takes(value).then_some(0);
    }
    let values = if is_list { operands } else { operands.get(..1)? };
    (!values.is_empty() && values.iter().all(|value| takes(value))).then_some(values.len())
}

/// Settings in JSON and the addresses of servers often have a key in them, and a control character cannot be typed.
fn is_storable(value: &str) -> bool {
    let has_login = value.contains("://") && value.contains(['@', '?']);
    value.len() <= LONGEST_VALUE && !has_login && !value.contains(|c| c == '{' || c == '\u{fffd}' || steers_terminal(c))
}

/// The conversation that these arguments have started it on.
fn resumed_id(words: &[String], rules: &ResumeRules) -> Option<String> {
    let option = &rules.args.windows(2).find(|pair| pair[1] == "{id}")?[0];
    let id = words.iter().enumerate().find_map(|(index, word)| match word.strip_prefix(option)? {
        "" => words.get(index + 1).map(String::as_str),
        joined => joined.strip_prefix('='),
    })?;
    let is_id = is_conversation_id(id) && id.len() >= SHORTEST_ID && id.contains(|c: char| c.is_ascii_digit());
    is_id.then(|| id.into())
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::detect::Catalog;

    fn described(profile: &str, line: &str) -> SavedAgent {
        let rules = Catalog::new(&[]).by_name(profile).unwrap().resume.clone().unwrap();
        let words = PlainWords::of(line).words;
        let start = words.iter().position(|word| file_name(word) == profile).unwrap() + 1;
        describe(profile, &rules, Some(&words[start..]), line)
    }

    #[test]
    fn no_prompt_and_no_secret_is_kept() {
        for (line, options, left_out) in [
            ("claude SECRET --model opus 'SECRET too' --verbose SECRET", "--model opus --verbose", ""),
            ("claude --model=opus -- --dangerously-skip-permissions", "--model=opus", ""),
            ("claude --add-dir a b --settings '{SECRET}' -c", "--add-dir a b", "--settings"),
            ("claude '--SECRET is a flag' --model", "", "--model"),
            ("codex -c key=SECRET -c model=o3 -mo3 SECRET", "-c model=o3 -mo3", "-c"),
            ("gemini -i SECRET -iSECRET --prompt-interactive=SECRET --yolo false", "", "--yolo"),
            ("gemini -e one SECRET", "-e one", ""),
            ("opencode --prompt '-make it SECRET'", "", "-m"),
            ("cline -kSECRET --key SECRET -p SECRET", "-p", "-k --key"),
            ("pi --api-key=SECRET --model m @file SECRET", "--model m", "--api-key"),
            ("qwen --openai-base-url https://me:SECRET@host", "", "--openai-base-url"),
            ("aider -m SECRET --load SECRET --api-key a=SECRET", "", "--load --api-key"),
        ] {
            let agent = described(line.split(' ').next().unwrap(), line);
            assert_eq!(
                (agent.options.join(" "), agent.left_out.join(" ")),
                (options.into(), left_out.into()),
                "{line}"
            );
            assert!(!format!("{agent:?}").contains("SECRET"), "{line}");
        }
    }

    #[test]
    fn a_path_is_kept_and_a_variable_only_named() {
        let agent = described("claude", "env KEY=SECRET /opt/claude");
        assert_eq!((agent.path.as_deref(), agent.as_typed), (Some("/opt/claude"), false));
        assert_eq!(agent.left_out, ["KEY="]);
    }

    #[test]
    fn an_alias_that_adds_arguments_is_not_used_again() {
        let arguments = ["Read the notes.".to_string()];
        assert!(!describe("a", &ResumeRules::default(), Some(&arguments), "a").as_typed);
        assert!(describe("a", &ResumeRules::default(), Some(&arguments), "a 'Read the notes.'").as_typed);
    }

    #[test]
    fn only_an_id_names_the_conversation() {
        let id_of = |line| described("gemini", line).conversation.map(|conversation| conversation.id);
        assert_eq!(id_of("gemini --resume=f624e6b1-34d8-4d6a").as_deref(), Some("f624e6b1-34d8-4d6a"));
        assert_eq!((id_of("gemini --resume latest"), id_of("gemini --resume 5")), (None, None));
    }
}
