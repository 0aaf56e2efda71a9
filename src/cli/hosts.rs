//! `--host`, for the commands that reach other machines.

use super::print;
use crate::{client::machine::Machine, config::Config};

#[derive(Clone, Default, clap::Args)]
pub struct Hosts {
    /// On this machine, through ssh, in place of here; repeatable, or with commas; `local` is here
    #[arg(long = "host", value_name = "H", value_delimiter = ',', value_parser = check, help_heading = "Targets")]
    hosts: Vec<String>,
}

impl Hosts {
    pub fn machines(&self, config: &Config) -> Vec<Machine> {
        Machine::all(&self.hosts, &config.remote)
    }

    /// For a command that needs no other setting.
    pub fn machines_by_config(&self) -> Vec<Machine> {
        self.machines(&if self.hosts.is_empty() { Config::default() } else { print::load_config() })
    }

    pub fn is_given(&self) -> bool {
        !self.hosts.is_empty()
    }
}

fn check(host: &str) -> Result<String, &'static str> {
    if host.is_empty() || host.starts_with('-') || host.contains(|c: char| c.is_whitespace() || c.is_control()) {
        return Err("write a host as you would for ssh, such as `box` or `me@box`; options go in ~/.ssh/config");
    }
    Ok(host.into())
}
