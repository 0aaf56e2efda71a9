fn main() -> std::process::ExitCode {
    nexus_shell::nexus_main()
}
