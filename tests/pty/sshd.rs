//! As the login shell behind a real sshd on loopback.

use crate::support::*;

#[test]
fn login_remote_commands_scp_and_rsync() {
    let world = World::new();
    let sshd = Sshd::start(&world, NEXUS_SHELL);
    world.write("ssh_config", &format!("Host box\n{}", sshd.settings));
    world.write(".config/nexus/config.toml", "[shell]\ncommand = \"/bin/bash\"\n");
    world.write(".bash_profile", "PS1='login$ '\n");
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
