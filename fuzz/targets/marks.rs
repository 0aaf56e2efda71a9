#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| nexus_shell::fuzz::marks(data));
