// Rust's own `main` ignores SIGPIPE before we could see whether our parent had, and the shell must inherit just that.
#![no_main]
#![allow(unsafe_code)]

// SAFETY: with `no_main`, nothing else defines this symbol.
#[unsafe(no_mangle)]
extern "C" fn main(count: std::ffi::c_int, values: *const *const std::ffi::c_char) -> std::ffi::c_int {
    use std::{ffi::CStr, ffi::OsStr, os::unix::ffi::OsStrExt};
    // SAFETY: the C runtime passes `count` strings that live as long as the process.
    let args = (0..count as usize).map(|index| unsafe { CStr::from_ptr(*values.add(index)) });
    nexus_shell::shell_main(args.map(|arg| OsStr::from_bytes(arg.to_bytes()).into()).collect())
}
