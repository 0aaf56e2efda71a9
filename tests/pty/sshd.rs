//! As the login shell behind a real sshd on loopback. nss_wrapper gives sshd a passwd file of our own.

use crate::support::*;
use nix::unistd::{getgid, getuid};
use std::{
    net::{TcpListener, TcpStream},
    process::Child,
};

struct Sshd(Child);

impl Drop for Sshd {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

fn start(world: &World) -> Sshd {
    let (home, uid, gid) = (world.home.display(), getuid(), getgid());
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    ["host", "user"]
        .iter()
        .for_each(|key| drop(world.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", key]).exits(0)));
    world.write(
        "passwd",
        &format!("tester:unused:{uid}:{gid}::{home}:{NEXUS_SHELL}\nsshd:*:65534:65534::/:/bin/false\n"),
    );
    world.write("group", &format!("tester:x:{gid}:\n"));
    world.write(".config/nexus/config.toml", "[shell]\ncommand = \"/bin/bash\"\n");
    world.write(".bash_profile", "PS1='login$ '\n");
    let server = format!(
        "ListenAddress 127.0.0.1:{port}\nHostKey {home}/host\nAuthorizedKeysFile {home}/user.pub\nPidFile none\nStrictModes no\n\
         UsePAM no\nPrintLastLog no\nSubsystem sftp /usr/lib/openssh/sftp-server\nSetEnv NEXUS_RUNTIME_DIR={home}/run\n"
    );
    world.write("sshd_config", &server);
    let client = format!(
        "Host box\nHostName 127.0.0.1\nPort {port}\nUser tester\nIdentityFile {home}/user\nBatchMode yes\nLogLevel error\n\
         StrictHostKeyChecking no\nUserKnownHostsFile /dev/null\n"
    );
    world.write("ssh_config", &client);
    if uid.is_root() {
        std::fs::create_dir_all("/run/sshd").unwrap();
    }
    let mut command = world.command("/usr/sbin/sshd", &["-D", "-E", "sshd.log", "-f", &format!("{home}/sshd_config")]);
    command
        .env("LD_PRELOAD", "libnss_wrapper.so")
        .env("NSS_WRAPPER_PASSWD", world.path("passwd"))
        .env("NSS_WRAPPER_GROUP", world.path("group"));
    let sshd = Sshd(command.spawn().expect("cannot run sshd; run scripts/test"));
    until("sshd listens", || TcpStream::connect(("127.0.0.1", port)).map_err(|_| world.read("sshd.log")));
    sshd
}

#[test]
fn login_remote_commands_scp_and_rsync() {
    let world = World::new();
    let _sshd = start(&world);
    let ran = world.run("ssh", &["-F", "ssh_config", "box", "echo $SHELL; exit 3"]).exits(3);
    assert_eq!([ran.out, ran.err], ["/bin/bash\n", ""]);

    world.write("file", &"data\0\n".repeat(50_000));
    world.run("scp", &["-F", "ssh_config", "file", "box:by-sftp"]).exits(0);
    world.run("scp", &["-O", "-F", "ssh_config", "file", "box:by-scp"]).exits(0);
    world.run("rsync", &["-e", "ssh -F ssh_config", "file", "box:by-rsync"]).exits(0);
    ["by-sftp", "by-scp", "by-rsync"].iter().for_each(|copy| assert!(world.read(copy) == world.read("file"), "{copy}"));

    let near = world.running(
        "near",
        "ssh -F ssh_config box",
        serde_json::json!({"kind": "remote", "state": "idle", "ready": true}),
    );
    world.ready("1");
    assert_eq!(world.send(&["--to", "1", "--wait", "shopt -q login_shell && echo $0"]).exits(0).out, "-bash\n");
    near.shows("-bash\nlogin$ ");
    near.types("exit 5\r");
    world.until("near", serde_json::json!({"kind": "shell", "last_exit": 5}));
}
