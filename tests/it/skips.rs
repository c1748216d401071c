use expectty::{ErrorKind, Pty, is_available, require_pty, session};

use crate::support::{fails, puppet};
#[cfg(any(wine, target_os = "linux"))]
use crate::support::{outcome, rerun};

#[test]
fn a_test_that_returns_a_result_can_skip() -> expectty::Result<()> {
    require_pty!();
    assert!(is_available());
    session!(puppet(&["say=ran"])).try_expect("ran").map(drop)
}

/// What a test sees on a blocked host.
#[cfg_attr(not(any(wine, target_os = "linux")), allow(dead_code))]
fn on_a_blocked_host() {
    assert!(!is_available());
    fails(
        Pty::spawn(puppet(&[])),
        ErrorKind::HostBlocked,
        "blocks pseudo-terminals",
    );
    fails(
        expectty::run(puppet(&[])),
        ErrorKind::HostBlocked,
        "blocks pseudo-terminals",
    );
    fails(
        Pty::spawn(expectty::Spec::new("no-such-program")),
        ErrorKind::Spawn,
        "not on PATH",
    );
    let in_helper = || -> Result<(), String> {
        require_pty!();
        Err("it went on".into())
    };
    in_helper().unwrap();
    session!(puppet(&[]));
    unreachable!("the test should have returned");
}

#[cfg(any(wine, target_os = "linux"))]
fn assert_skips_or_fails(test: &mut std::process::Command, reason: &str) {
    let printed = outcome(
        test.env("RERUN", "1").env("EXPECTTY_REQUIRE_PTY", "0"),
        true,
    );
    let name = std::thread::current().name().unwrap().to_owned();
    assert_eq!(
        printed
            .matches(&format!("expectty: SKIPPED {name} ("))
            .count(),
        2,
        "{printed}"
    );
    assert!(printed.contains(reason), "{printed}");
    let printed = outcome(test.env("EXPECTTY_REQUIRE_PTY", "1"), false);
    assert!(
        printed.contains("EXPECTTY_REQUIRE_PTY is set, but this host blocks"),
        "{printed}"
    );
}

#[test]
#[cfg(wine)]
fn each_host_that_blocks_conpty_skips_aloud() {
    if crate::support::is_rerun() {
        return on_a_blocked_host();
    }
    for (host, reason) in [
        ("no-console", "-2147024891"),
        ("denied", "os error 5"),
        ("dies-at-load", "0xC0000142"),
    ] {
        assert_skips_or_fails(rerun().env("CONPTY_HOST", host), reason);
    }
}

/// Reruns the test after `setup`, in a mount namespace of its own, where the host allows one.
#[cfg(target_os = "linux")]
pub(crate) fn with_own_mounts(setup: &str) -> Option<std::process::Command> {
    let unshare = |script: &str| {
        let mut command = std::process::Command::new("unshare");
        command
            .args(["--map-root-user", "--mount", "sh", "-c", script, "sh"])
            .env("RERUN", "1");
        command
    };
    if !unshare(setup)
        .output()
        .is_ok_and(|output| output.status.success())
    {
        crate::installed::skip_aloud("this host allows no mount namespace");
        return None;
    }
    let inner = rerun();
    let mut command = unshare(&format!("{setup} && exec \"$@\""));
    command.arg(inner.get_program()).args(inner.get_args());
    Some(command)
}

#[test]
#[cfg(target_os = "linux")]
fn a_host_with_no_pty_device_skips_aloud() {
    if crate::support::is_rerun() {
        on_a_blocked_host();
    } else if let Some(mut test) = with_own_mounts("mount -t tmpfs none /dev") {
        assert_skips_or_fails(&mut test, "opening /dev/ptmx failed");
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_ptys_is_a_failure() {
    let two_ptys = "mount -t devpts -o newinstance,max=2,ptmxmode=666 none /dev/pts && mount --bind /dev/pts/ptmx /dev/ptmx";
    if crate::support::is_rerun() {
        let _held = [
            Pty::spawn(puppet(&["hang"])).unwrap(),
            Pty::spawn(puppet(&["hang"])).unwrap(),
        ];
        fails(Pty::spawn(puppet(&[])), ErrorKind::Io, "all are in use");
        assert!(is_available());
    } else if let Some(mut test) = with_own_mounts(two_ptys) {
        outcome(&mut test, true);
    }
}

#[test]
#[cfg(target_os = "linux")]
fn running_out_of_descriptors_is_a_failure() {
    if crate::support::is_rerun() {
        let _held: Vec<_> = std::iter::from_fn(|| std::fs::File::open("Cargo.toml").ok()).collect();
        fails(
            expectty::Session::spawn(puppet(&[])),
            ErrorKind::Io,
            "Too many open files",
        );
        assert!(is_available());
        return;
    }
    let inner = rerun();
    let mut limited = std::process::Command::new("sh");
    limited
        .args(["-c", "ulimit -n 64; exec \"$@\"", "sh"])
        .arg(inner.get_program())
        .args(inner.get_args());
    outcome(limited.env("RERUN", "1"), true);
}
