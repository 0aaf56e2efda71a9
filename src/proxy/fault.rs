//! `NEXUS_PANIC_ON`: a panic on demand, to test that one is survived.

const VARIABLE: &str = "NEXUS_PANIC_ON";

/// The output that causes a panic, if any does.
pub struct TestFault(pub Option<String>);

impl TestFault {
    pub fn from_env() -> Self {
        Self(std::env::var(VARIABLE).ok())
    }

    pub fn panic_if_in(&self, output: &[u8]) {
        if let Some(text) = &self.0 {
            assert!(memchr::memmem::find(output, text.as_bytes()).is_none(), "{VARIABLE}");
        }
    }
}
