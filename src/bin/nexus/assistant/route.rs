//! Whether a request goes through a network proxy, and through which.
//!
//! ureq's own choice puts `all_proxy` first, and goes direct if it cannot read a value. This follows curl's order, and a
//! proxy that cannot be used is an error.

use super::exports::{Exports, Variables, value_of};
use anyhow::{Context, Result, anyhow};
use std::net::IpAddr;
use ureq::{Proxy, http::Uri};

const FOR_HTTPS: [&str; 6] = ["https_proxy", "HTTPS_PROXY", "all_proxy", "ALL_PROXY", "http_proxy", "HTTP_PROXY"];
const FOR_HTTP: [&str; 6] = ["http_proxy", "HTTP_PROXY", "all_proxy", "ALL_PROXY", "https_proxy", "HTTPS_PROXY"];
const EXCEPTIONS: [&str; 2] = ["no_proxy", "NO_PROXY"];

pub struct NetworkProxy {
    pub proxy: Proxy,
    /// The variable or setting that names it. Its address may hold a password, so messages give this.
    pub source: &'static str,
}

impl NetworkProxy {
    /// `setting` is `assistant.proxy`. `None` is a direct connection.
    pub fn choose(target: &Uri, setting: Option<&str>, exports: &Exports) -> Result<Option<Self>> {
        let host = target.host().unwrap_or("").trim_matches(['[', ']']).to_lowercase();
        let is_local = host == "localhost" || host.parse().is_ok_and(|address: IpAddr| address.is_loopback());
        match setting {
            Some("") => Ok(None),
            Some(address) => Self::new(address, "assistant.proxy").map(Some),
            None if is_local => Ok(None),
            None => {
                let variables = exports.all().context(
                    "your shell's start-up files did not finish without a terminal, so any proxy that they export is \
                     unknown; set assistant.proxy to its URL, or to \"\" for none",
                )?;
                Self::from_variables(target.scheme_str() == Some("https"), &host, variables)
            }
        }
    }

    fn from_variables(is_https: bool, host: &str, variables: &Variables) -> Result<Option<Self>> {
        let exceptions = EXCEPTIONS.iter().find_map(|name| value_of(name, variables)).unwrap_or_default();
        if exceptions.to_lowercase().split([',', ' ']).any(|exception| covers(exception, host)) {
            return Ok(None);
        }
        for name in if is_https { FOR_HTTPS } else { FOR_HTTP } {
            if let Some(address) = value_of(name, variables) {
                return Self::new(&address, name).map(Some);
            }
        }
        Ok(None)
    }

    fn new(address: &str, source: &'static str) -> Result<Self> {
        let proxy = Proxy::new(address.trim()).map_err(|_| {
            anyhow!("{source} is not a proxy's URL, such as http://host:3128 or socks5h://host:1080; nothing was sent")
        })?;
        Ok(Self { proxy, source })
    }
}

/// Whether one entry of `no_proxy` stands for this host.
fn covers(exception: &str, host: &str) -> bool {
    if let Ok(address) = host.parse() {
        if let Some(is_inside) = network_holds(exception, address) {
            return is_inside;
        }
        if exception.ends_with('.') {
            return host.starts_with(exception);
        }
    }
    if let Some(start) = exception.strip_suffix('*') {
        return host.starts_with(start);
    }
    let domain = exception.trim_start_matches('*').trim_matches('.');
    !domain.is_empty() && host.strip_suffix(domain).is_some_and(|rest| rest.is_empty() || rest.ends_with('.'))
}

/// `None` if `network` is neither an address nor a range such as `10.0.0.0/8`.
fn network_holds(network: &str, address: IpAddr) -> Option<bool> {
    let (base, bits) = match network.split_once('/') {
        Some((base, bits)) => (base, bits.parse().ok()?),
        None => (network, u32::MAX),
    };
    let (shared_bits, all_bits) = match (base.trim_matches(['[', ']']).parse().ok()?, address) {
        (IpAddr::V4(base), IpAddr::V4(address)) => ((base.to_bits() ^ address.to_bits()).leading_zeros(), 32),
        (IpAddr::V6(base), IpAddr::V6(address)) => ((base.to_bits() ^ address.to_bits()).leading_zeros(), 128),
        _ => return Some(false),
    };
    Some(shared_bits >= bits.min(all_bits))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn source(is_https: bool, set: &[(&str, &str)]) -> Option<&'static str> {
        let variables = set.iter().map(|(name, value)| (name.into(), value.into())).collect();
        NetworkProxy::from_variables(is_https, "api.example.com", &variables).unwrap().map(|chosen| chosen.source)
    }

    #[test]
    fn the_variable_of_the_scheme_comes_first() {
        let all = [("ALL_PROXY", "socks5://a"), ("https_proxy", "b:1"), ("http_proxy", "http://c")];
        assert_eq!(source(true, &all), Some("https_proxy"));
        assert_eq!(source(false, &all), Some("http_proxy"));
        assert_eq!(source(true, &[all[0], ("https_proxy", "")]), Some("ALL_PROXY"));
        assert_eq!(source(true, &[all[2]]), Some("http_proxy"));
        assert_eq!(source(true, &[all[1], ("NO_PROXY", "other, Example.com")]), None);
        assert_eq!(source(true, &[]), None);
    }

    #[test]
    fn an_exception_covers_a_domain_or_a_network() {
        for exception in ["*", "a.example.com", "example.com", ".example.com", "*.example.com", "a.*"] {
            assert!(covers(exception, "a.example.com"), "{exception}");
        }
        for exception in ["", ".", "ample.com", "b.example.com", "10.0.0.0/8"] {
            assert!(!covers(exception, "a.example.com"), "{exception}");
        }
        for exception in ["*", "10.1.2.3", "10.0.0.0/8", "10.1.*", "10.1."] {
            assert!(covers(exception, "10.1.2.3"), "{exception}");
        }
        for exception in ["10.1.2.30", "10.0.0.0/16", "::/0", "10.0.0.0/x"] {
            assert!(!covers(exception, "10.1.2.3"), "{exception}");
        }
        assert!(covers("fd00::/8", "fd12::1"));
    }
}
