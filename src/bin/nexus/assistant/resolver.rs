//! Host names for ureq, found in a way that is safe in a static build too.

use crate::internals::name_service;
use std::{
    net::{IpAddr, SocketAddr},
    sync::mpsc,
    thread,
};
use ureq::{
    Error,
    config::Config,
    http::Uri,
    unversioned::{
        resolver::{DefaultResolver, ResolvedSocketAddrs, Resolver},
        transport::NextTimeout,
    },
};

/// As many as ureq's list holds.
const MAX_ADDRESSES: usize = 16;

#[derive(Debug)]
pub struct SystemResolver;

impl Resolver for SystemResolver {
    fn resolve(&self, uri: &Uri, config: &Config, timeout: NextTimeout) -> Result<ResolvedSocketAddrs, Error> {
        let as_usual = || DefaultResolver::default().resolve(uri, config, timeout);
        let Some((host, port)) = name_and_port(uri) else { return as_usual() };
        let (sender, receiver) = mpsc::channel();
        thread::spawn(move || sender.send(name_service::addresses_of(&host)));
        let answer = receiver.recv_timeout(*timeout.after).map_err(|_| Error::Timeout(timeout.reason))?;
        let Some(addresses) = answer else { return as_usual() };

        let mut found = self.empty();
        for address in addresses.into_iter().take(MAX_ADDRESSES) {
            found.push(SocketAddr::new(address, port));
        }
        Ok(found)
    }
}

/// `None` if there is nothing to look up: the host is an address, or the URL is not valid.
fn name_and_port(uri: &Uri) -> Option<(String, u16)> {
    let both = DefaultResolver::host_and_port(uri.scheme()?, uri.authority()?)?;
    let (host, port) = both.rsplit_once(':')?;
    if host.trim_matches(['[', ']']).parse::<IpAddr>().is_ok() {
        return None;
    }
    Some((host.into(), port.parse().ok()?))
}
