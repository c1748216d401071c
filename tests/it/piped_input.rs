use expectty::{Key, Pty, Spec, line, require_pty, run, session};

use crate::support::{LONG, puppet, reran_alone, sh};

fn numbered(count: usize) -> String {
    (1..=count)
        .map(|number| format!("row {number}.\n"))
        .collect()
}

#[test]
fn less_pages_the_pipe_and_takes_keys_from_the_terminal() {
    need!("less");
    let less = Spec::new("less").isolated(true);
    let less = session!(less.size(40, 10).pipe_stdin(numbered(50_000)));
    less.expect_screen("row 9.");
    less.send("G");
    less.expect_screen("row 50000.");
    less.send("q");
    less.wait_success();
}

#[test]
fn fzf_picks_from_the_pipe() {
    need!("fzf");
    let fzf = Spec::new("fzf")
        .env_remove("FZF_DEFAULT_OPTS")
        .pipe_stdout();
    let fzf = session!(fzf.pipe_stdin("apple\nbanana\ncherry\n"));
    fzf.expect_screen("3/3");
    fzf.send("ban");
    fzf.expect_screen("1/3");
    fzf.press(Key::Enter);
    fzf.wait_success();
    assert_eq!(fzf.stdout().text(), "banana\n");
}

#[test]
fn every_byte_arrives_unchanged_at_each_start() {
    require_pty!();
    let dir = tempfile::tempdir().unwrap();
    let bytes: Vec<u8> = (0..=255).cycle().take(200_000).collect();
    let spec = sh("cat >copy").current_dir(&dir).pipe_stdin(&*bytes);
    for _ in 0..2 {
        assert!(run(&spec).unwrap().status.success());
        assert!(std::fs::read(dir.path().join("copy")).unwrap() == bytes);
    }
    assert!(format!("{spec:?}").len() < 1000);
}

#[test]
fn the_terminal_is_the_childs_even_when_no_stream_is_on_it() {
    let spec = sh("read a; read b </dev/tty; echo $a $b >/dev/tty").pipe_stdin("piped\n");
    let app = session!(spec.pipe_stdout().pipe_stderr());
    app.send_line("typed");
    app.expect(line("piped typed"));
    session!(puppet(&["ttys"]).pipe_stdin("")).expect("ttys (false, true, true)");
}

#[test]
fn no_bytes_and_fifty_megabytes_both_end() {
    require_pty!();
    for size in [0, 50_000_000] {
        let wc = Spec::new("wc").arg("-c").timeout(LONG);
        let output = run(wc.pipe_stdin(vec![b'x'; size])).unwrap();
        assert_eq!(
            String::from_utf8(output.stdout).unwrap().trim(),
            size.to_string()
        );
    }
}

#[test]
fn a_child_that_writes_as_it_reads_does_not_deadlock() {
    require_pty!();
    let rows = numbered(100_000);
    let output = run(Spec::new("cat").timeout(LONG).pipe_stdin(&*rows)).unwrap();
    assert!(output.stdout == rows.as_bytes());
}

#[test]
#[allow(unsafe_code)]
fn a_child_that_stops_reading_raises_no_sigpipe_in_the_test() {
    require_pty!();
    if reran_alone() {
        return;
    }
    // SAFETY: it takes no pointers. Rust programs start out ignoring the signal.
    unsafe { libc::signal(libc::SIGPIPE, libc::SIG_DFL) };
    let rows = numbered(500_000);
    let output = run(sh("read x; echo $x").pipe_stdin(&*rows)).unwrap();
    assert_eq!(output.stdout, b"row 1.\n");
    let deaf = session!(puppet(&["say=ready", "hang"]).pipe_stdin(&*rows));
    deaf.expect("ready");
    deaf.close().unwrap();
}

#[test]
fn a_bare_pty_is_fed_too() {
    require_pty!();
    let mut pty = Pty::spawn(Spec::new("cat").pipe_stdin("one")).unwrap();
    assert_eq!(std::io::read_to_string(&mut pty).unwrap(), "one");
}
