//! What the answers of macOS's kernel mean. This makes no call, so its tests run on every system.

use nix::errno::Errno;

/// What a process was started with.
#[derive(Debug, PartialEq)]
pub struct StartStrings {
    pub arguments: Vec<String>,
    /// Empty for the system's own programs, whose environment the kernel leaves out.
    pub environment: Vec<String>,
}

impl StartStrings {
    /// Reads the answer to `KERN_PROCARGS2`. That is the number of arguments, the executable's path, padding to a
    /// multiple of 8 bytes, and then the arguments and the environment, each string ended by a NUL (xnu's
    /// `sysctl_procargsx` and `exec_extract_strings`). Only the count tells where the environment starts, so an empty
    /// argument must be counted too.
    pub fn parse(answer: &[u8]) -> Option<Self> {
        let (count, rest) = answer.split_first_chunk()?;
        let path_size = memchr::memchr(0, rest)? + 1;
        let after_path = rest.get(path_size.next_multiple_of(8)..)?;
        let mut strings = after_path.split(|&byte| byte == 0).map(|bytes| String::from_utf8_lossy(bytes).into_owned());
        let mut arguments: Vec<_> = strings.by_ref().take(u32::from_ne_bytes(*count) as usize).collect();
        // A program that gives itself a title, as npm does, writes NULs over the rest of its arguments.
        while arguments.pop_if(|last| last.is_empty()).is_some() {}
        Some(Self { arguments, environment: strings.filter(|entry| !entry.is_empty()).collect() })
    }
}

/// Whether standard input is known to be no terminal, by the answer to `PROC_PIDFDVNODEPATHINFO`. That is `EBADF` for a
/// pipe or a socket, and `EPERM` for another user's process (xnu's `proc_pidfdinfo`). A PTY is `/dev/ttysNNN`.
pub fn is_piped(input_path: Result<&[u8], Errno>) -> bool {
    match input_path {
        Ok(path) => !path.is_empty() && !path.starts_with(b"/dev/tty"),
        Err(error) => error == Errno::EBADF,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(count: u32, strings: &str) -> StartStrings {
        StartStrings::parse(&[&count.to_ne_bytes(), strings.as_bytes()].concat()).unwrap()
    }

    #[test]
    fn an_empty_argument_keeps_the_environment_out_of_the_arguments() {
        let found = parse(3, "/bin/grep\0\0\0\0\0\0\0grep\0\0file\0TOKEN=secret\0");
        assert_eq!(found.arguments, ["grep", "", "file"]);
        assert_eq!(found.environment, ["TOKEN=secret"]);
    }

    #[test]
    fn an_empty_first_argument_is_not_taken_for_padding() {
        assert_eq!(parse(2, "/bin/sh\0\0-i\0TOKEN=secret\0").arguments, ["", "-i"]);
    }

    #[test]
    fn a_title_is_the_only_argument() {
        let found = parse(3, "/a/node\0npm test\0\0\0\0\0\0TOKEN=secret\0");
        assert_eq!(found.arguments, ["npm test"]);
        assert_eq!(found.environment, ["TOKEN=secret"]);
    }

    #[test]
    fn a_cut_answer_gives_nothing() {
        for answer in [&b"\x01\0"[..], b"\x01\0\0\0/bin/sh", b"\x01\0\0\0/a\0"] {
            assert_eq!(StartStrings::parse(answer), None);
        }
    }

    #[test]
    fn input_is_piped_only_where_that_is_known() {
        for input in [Err(Errno::EBADF), Ok(&b"/Users/me/script.py"[..]), Ok(b"/dev/null")] {
            assert!(is_piped(input), "{input:?}");
        }
        for input in [Ok(&b"/dev/ttys003"[..]), Ok(b"/dev/tty"), Ok(b""), Err(Errno::EPERM), Err(Errno::ESRCH)] {
            assert!(!is_piped(input), "{input:?}");
        }
    }
}
