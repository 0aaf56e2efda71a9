fn main() -> std::process::ExitCode {
    nexus_shell::send_main()
}
