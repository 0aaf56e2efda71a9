//! Looking up the user and host names, also in a static build.
//!
//! glibc does this through modules (NSS), which is how it finds users in LDAP and hosts over mDNS. A static program
//! crashes when it loads one that is made for another glibc, and with some even on its own. So a static build leaves
//! the modules to the system's `getent`.

use nix::unistd::{User, getuid};
use std::{
    fs, io,
    net::IpAddr,
    path::PathBuf,
    process::{Command, Stdio},
    sync::LazyLock,
};

#[derive(Debug, PartialEq)]
struct Account {
    name: String,
    home: PathBuf,
    shell: String,
}

static ACCOUNT: LazyLock<Option<Account>> = LazyLock::new(|| {
    let uid = getuid();
    if !is_static_glibc() {
        #[allow(clippy::disallowed_methods)]
        let user = User::from_uid(uid).ok()??;
        return Some(Account { name: user.name, home: user.dir, shell: user.shell.to_string_lossy().into() });
    }
    let uid = uid.to_string();
    let local = fs::read("/etc/passwd").unwrap_or_default();
    account_in(&String::from_utf8_lossy(&local), &uid).or_else(|| account_in(&getent("passwd", &uid).ok()?, &uid))
});

pub fn user_name() -> Option<&'static str> {
    Some(&ACCOUNT.as_ref()?.name)
}

/// The login shell in the passwd entry.
pub fn passwd_shell() -> Option<String> {
    Some(ACCOUNT.as_ref()?.shell.clone())
}

pub fn passwd_home() -> Option<PathBuf> {
    Some(ACCOUNT.as_ref()?.home.clone())
}

/// A host's addresses, best first, and at least one. `None` means that the C library can be asked, as usual.
pub fn addresses_of(host: &str) -> Option<Vec<IpAddr>> {
    if !is_static_glibc() {
        return None;
    }
    let listing = getent("ahosts", host).unwrap_or_default();
    let mut addresses: Vec<_> =
        listing.lines().filter_map(|line| line.split_whitespace().next()?.parse().ok()).collect();
    if addresses.is_empty() {
        // This system may have no getent, or one that knows no hosts.
        look_up_hosts_without_modules();
        return None;
    }
    // Each address is listed once for every kind of socket.
    addresses.dedup();
    Some(addresses)
}

fn account_in(passwd: &str, uid: &str) -> Option<Account> {
    passwd.lines().find_map(|line| match line.split(':').collect::<Vec<_>>()[..] {
        [name, _, id, _, _, home, shell] if id == uid && !name.starts_with('#') => {
            Some(Account { name: name.into(), home: home.into(), shell: shell.into() })
        }
        _ => None,
    })
}

/// Empty if there is no such entry.
fn getent(database: &str, key: &str) -> io::Result<String> {
    // It would be an option, and musl's getent takes `--` for a key.
    if key.starts_with('-') {
        return Ok(String::new());
    }
    let start = |program| {
        let mut command = Command::new(program);
        command.args([database, key]).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::null()).spawn()
    };
    // A login shell may have no PATH yet, and NixOS has nothing in /usr/bin.
    let mut child = start("/usr/bin/getent").or_else(|_| start("getent"))?;
    let answer = child.stdout.take().map_or(Ok(String::new()), io::read_to_string);
    // This fails where SIGCHLD is ignored, and the answer is still good.
    let _ = child.wait();
    answer
}

/// Known only at run time: the library is compiled once, and each program is linked either way.
#[cfg(target_env = "gnu")]
fn is_static_glibc() -> bool {
    // SAFETY: this only reads what the kernel gave the process. AT_BASE is where the dynamic loader is.
    unsafe { libc::getauxval(libc::AT_BASE) == 0 }
}

/// Leaves `/etc/hosts` and DNS, which are built into glibc since 2.34.
#[cfg(target_env = "gnu")]
fn look_up_hosts_without_modules() {
    unsafe extern "C" {
        fn __nss_configure_lookup(database: *const libc::c_char, services: *const libc::c_char) -> libc::c_int;
    }
    static CONFIGURED: std::sync::Once = std::sync::Once::new();
    // SAFETY: both strings end in a zero. Every look-up comes through here first, so none is under way.
    CONFIGURED.call_once(|| unsafe {
        __nss_configure_lookup(c"hosts".as_ptr(), c"files dns".as_ptr());
    });
}

#[cfg(not(target_env = "gnu"))]
fn is_static_glibc() -> bool {
    false
}

#[cfg(not(target_env = "gnu"))]
fn look_up_hosts_without_modules() {}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_account_is_found_by_its_whole_number() {
        let passwd = "#old:x:10:1::/old:/bin/sh\n+::::::\nb:x:100:10::/b:/bin/sh\na:x:10:1:A, B:/home/a:/bin/zsh\n";
        let account = Account { name: "a".into(), home: "/home/a".into(), shell: "/bin/zsh".into() };
        assert_eq!(account_in(passwd, "10"), Some(account));
        assert_eq!(account_in(passwd, "1"), None);
    }

    #[test]
    #[cfg(target_os = "linux")]
    fn getent_knows_what_the_c_library_knows() {
        let uid = getuid().to_string();
        assert_eq!(account_in(&getent("passwd", &uid).unwrap(), &uid), *ACCOUNT);
    }
}
