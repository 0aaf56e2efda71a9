use super::{NEXUS_SHELL, World, until};
use nix::unistd::{getgid, getuid};
use std::{net::TcpListener, process::Child};

/// A real sshd on loopback, which lets in the user of a world. nss_wrapper gives it a passwd file of our own.
pub struct Sshd {
    server: Child,
    /// The lines of an ssh configuration that reach it, to follow a `Host` line.
    pub settings: String,
}

impl Sshd {
    pub fn start(world: &World, login_shell: &str) -> Self {
        let (home, uid, gid) = (world.home.display(), getuid(), getgid());
        for key in ["host", "user"] {
            world.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]).exits(0);
        }
        world.write(
            "passwd",
            &format!("tester:unused:{uid}:{gid}::{home}:{login_shell}\nsshd:*:65534:65534::/:/bin/false\n"),
        );
        world.write("group", &format!("tester:x:{gid}:\n"));
        let server = format!(
            "HostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nPidFile none\nStrictModes no\nUsePAM no\n\
             PrintLastLog no\nSubsystem sftp /usr/lib/openssh/sftp-server\nSetEnv NEXUS_RUNTIME_DIR={home}/run\n"
        );
        world.write("sshd_config", &server);
        if uid.is_root() {
            std::fs::create_dir_all("/run/sshd").unwrap();
        }
        // Another test may take the port between our finding it free and sshd's start.
        let free_port = || TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
        until("sshd listens", || Self::listen(world, free_port()))
    }

    /// One that the world's own ssh and `--host` reach as `box`. A login runs `nexus-shell`, with the world's variables.
    pub fn for_logins(world: &World) -> Self {
        let sshd = Self::start(world, NEXUS_SHELL);
        world.write("ssh_config", &format!("Host box\n{}", sshd.settings));
        let nexus = env!("CARGO_BIN_EXE_nexus");
        let remote = format!("[remote]\nssh = ['ssh', '-F', 'ssh_config']\nnexus = '{nexus}'\ntimeout = '80s'\n");
        world.write(".config/nexus/config.toml", &format!("[shell]\ncommand = '/bin/bash'\n{remote}"));
        let exports: String = world.env.iter().map(|(name, value)| format!("export {name}='{value}'\n")).collect();
        world.write(".bash_profile", &format!("PS1='login$ '\n{exports}{}", world.read(".bash_profile")));
        sshd
    }

    fn listen(world: &World, port: u16) -> Result<Self, String> {
        let (home, address) = (world.home.display(), format!("ListenAddress=127.0.0.1:{port}"));
        // sshd opens its log again for each connection, from `/`.
        let log = format!("{home}/sshd.log");
        let mut command =
            world.command("/usr/sbin/sshd", &["-D", "-E", &log, "-o", &address, "-f", &format!("{home}/sshd_config")]);
        command.env("LD_PRELOAD", "libnss_wrapper.so");
        command.env("NSS_WRAPPER_PASSWD", world.path("passwd")).env("NSS_WRAPPER_GROUP", world.path("group"));
        let settings = format!(
            "HostName 127.0.0.1\nPort {port}\nUser tester\nIdentityFile {home}/user\nBatchMode yes\nLogLevel error\n\
             StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
        );
        let mut sshd = Self { server: command.spawn().expect("cannot run sshd; run scripts/test"), settings };
        let listens = until("sshd listens or ends", || match sshd.server.try_wait().unwrap() {
            Some(_) => Ok(false),
            None => Some(world.read("sshd.log"))
                .filter(|log| !log.contains(&format!("listening on 127.0.0.1 port {port}")))
                .map_or(Ok(true), Err),
        });
        if listens { Ok(sshd) } else { Err(world.read("sshd.log")) }
    }
}

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.server.kill().and_then(|()| self.server.wait());
    }
}
