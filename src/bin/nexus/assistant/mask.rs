//! Hiding common secrets in text before it goes to a model. Pure.

use regex::Regex;
use std::sync::LazyLock;

pub const MASK: &str = "[MASKED]";
const NAME: &str = r"[\w.-]*(?:pass(?:word|wd|phrase)|secret|token|api.?key|access.?key|private.?key|credential)[\w.-]*|[\w.-]*[_-](?:key|pass|pwd|auth|pat)|pass";
const VALUE: &str = r#"(?:"(?:[^"\\\n]|\\.)*"?|'[^'\n]*'?|[^\s"'])+"#;

/// What each one matches is masked, apart from its group `keep` at the start and `after` at the end.
static RULES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let base64_line = r"[A-Za-z0-9+/=]{60,76}";
    [
        // A private key, also with one end cut off, and the lines of one with both cut off.
        r"(?s)-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----.*?(?:-----END [A-Z0-9 ]*-----|\z)".into(),
        r"(?m)(?:^[A-Za-z0-9+/=]+\n)+-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----".into(),
        format!(r"(?m)^{base64_line}(?:\n{base64_line})+$"),
        r"\b(?:sk|pk|rk)[-_](?:ant|proj|live|test|or)[-_][\w-]{8,}|\bsk-[\w-]{16,}".into(),
        r"\b(?:gh[pousr]_|github_pat_|glpat-|xox[a-z]-|xapp-|hf_|npm_|gsk_|xai-|pypi-|dop_v1_|hvs\.|SG\.|ya29\.|AGE-SECRET-KEY-)[\w.-]{16,}".into(),
        r"\b(?:AKIA|ASIA)[A-Z0-9]{12,}|\bAIza[\w-]{20,}|\beyJ[\w-]{8,}\.[\w-]{8,}(?:\.[\w-]*)?".into(),
        r"(?<keep>\w://[^\s:/]*:)[^\s/]+(?<after>@)".into(),
        r"(?<keep>\w://)[\w-]{20,}(?<after>@)".into(),
        r#"(?i)(?<keep>\b(?:authorization|cookie)["']?[ \t]*[:=][ \t]*["']?)[^\n"']+"#.into(),
        r"(?i)(?<keep>\bbearer[ \t]+)[\w.~+/=-]{12,}".into(),
        format!(r#"(?i)(?<keep>(?:\b|[?&])(?:{NAME})["']?[ \t]*(?::=|=>|=|:)[ \t]*){VALUE}"#),
        format!(r"(?i)(?<keep>(?:\s--(?:{NAME})|\b(?:set|setenv)[ \t]+(?:-\w+[ \t]+)*(?:{NAME}))[ \t]+){VALUE}"),
        format!(r"(?<keep>\bcurl\b[^\n]*?\s(?:-u|--user)[ =]?[^\s:]+:|\b(?:mysql|mariadb)\w*\b[^\n]*?\s-p|\b(?:sshpass|login)\b[^\n]*?\s-p ?){VALUE}"),
    ]
    .iter()
    .map(|source: &String| Regex::new(source).expect("a valid pattern"))
    .collect()
});

/// `own_key` is the key for the model itself, which may look like anything.
pub fn mask(text: &str, own_key: Option<&str>) -> String {
    let text = own_key.filter(|key| key.len() >= 8).map_or(text.into(), |key| text.replace(key, MASK));
    RULES.iter().fold(text, |text, rule| rule.replace_all(&text, format!("${{keep}}{MASK}${{after}}")).into())
}

#[cfg(test)]
mod tests {
    use super::mask;

    #[test]
    fn secrets_go_and_what_explains_them_stays() {
        let (secret, line) = ("S3cr3tS3cr3tS3cr3t00", "S3cr3t".repeat(11));
        for (text, kept) in [
            ("export GITHUB_TOKEN=@ && make", "&& make"),
            ("DB_PASSWORD='two @' ./run", "./run"),
            ("STRIPE_KEY=@", "STRIPE_KEY="),
            (r#"{"apiKey": "a\"@", "n": 1}"#, r#""n": 1"#),
            ("aws_secret_access_key = @", "aws_secret_access_key"),
            ("set -gx NPM_TOKEN @", "NPM_TOKEN"),
            ("tool --password @ --verbose", "--verbose"),
            ("psql postgres://me:@\u{40}db/app", "db/app"),
            ("curl -H 'Authorization: Basic @' https://x", "https://x"),
            ("curl -s -u me:@ https://x", "-u me:"),
            ("mysql -u root -p@ app", " app"),
            ("got ghp_@ and sk-ant-@ and xoxb-@.", " and "),
            ("GET /a?access_token=@", "GET /a"),
            ("-----BEGIN OPENSSH PRIVATE KEY-----\n@\n-----END OPENSSH PRIVATE KEY-----\nafter", "after"),
            ("before\n-----BEGIN RSA PRIVATE KEY-----\n@", "before"),
            ("[…]\n@\n@==\n-----END PRIVATE KEY-----", "[…]"),
            (&format!("x\n{line}\n{line}\ny"), "\ny"),
            ("own: own-key-@", "own: "),
        ] {
            let masked = mask(
                &text.replace("@@", "@\0").replace('@', secret).replace('\0', "@"),
                Some(&format!("own-key-{secret}")),
            );
            assert!(
                !masked.contains("S3cr3t") && masked.contains(kept) && masked.contains("[MASKED]"),
                "{text}: {masked}"
            );
        }
    }

    #[test]
    fn ordinary_output_stays() {
        let text = "PWD=/srv\nerror: unexpected token `}`\n3 passed: ok\nhttp://localhost:80/a@b\ngit@host:repo.git\n\
                    commit 48c74130f1e2d3c4b5a697887766554433221100\nmkdir -p task-list-for-the-week\nAuthor: me";
        assert_eq!(mask(text, Some("me")), text);
    }
}
