use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use expectty::{Session, Spec, child, require_pty};

use crate::support::{is_rerun, outcome, puppet, reran_alone, rerun};

/// Descriptors, threads and children.
#[cfg(target_os = "linux")]
fn resources() -> [usize; 3] {
    let entries = |dir| std::fs::read_dir(dir).unwrap().flatten();
    let ours = format!("PPid:\t{}\n", std::process::id());
    let has = |entry: &std::fs::DirEntry, file, words: &str| {
        std::fs::read_to_string(entry.path().join(file)).is_ok_and(|text| text.contains(words))
    };
    // A joined thread stays listed for a moment, but by then its flags say that it is exiting.
    let threads = entries("/proc/self/task").filter(|task| {
        const PF_EXITING: u64 = 4;
        let stat = std::fs::read_to_string(task.path().join("stat")).unwrap_or_default();
        let flags = stat
            .rsplit(") ")
            .next()
            .and_then(|rest| rest.split(' ').nth(6));
        flags.is_some_and(|flags| flags.parse::<u64>().unwrap() & PF_EXITING == 0)
    });
    let children = entries("/proc").filter(|process| has(process, "status", &ours));
    [
        entries("/proc/self/fd").count(),
        threads.count(),
        children.count(),
    ]
}

/// The lowest free descriptors or handles, which a leak would have taken. Wine does not count handles.
#[cfg(any(wine, all(unix, not(target_os = "linux"))))]
fn resources() -> Vec<usize> {
    let files: Vec<_> = (0..20)
        .map(|_| std::fs::File::open("Cargo.toml").unwrap())
        .collect();
    #[cfg(unix)]
    let number = |file| std::os::fd::AsRawFd::as_raw_fd(file) as usize;
    #[cfg(windows)]
    let number = |file| std::os::windows::io::AsRawHandle::as_raw_handle(file) as usize;
    let mut numbers: Vec<_> = files.iter().map(number).collect();
    numbers.sort();
    numbers
}

/// The open handles. Windows does not always reuse the lowest.
#[cfg(all(windows, not(wine)))]
#[allow(unsafe_code)]
fn resources() -> u32 {
    use windows_sys::Win32::System::Threading::{GetCurrentProcess, GetProcessHandleCount};
    let mut count = 0;
    // SAFETY: it writes one integer.
    let result = unsafe { GetProcessHandleCount(GetCurrentProcess(), &mut count) };
    assert_ne!(result, 0);
    count
}

/// The ways to get through one dialogue.
#[derive(Clone, Copy, PartialEq)]
enum Manner {
    Plain,
    Free,
    Lockstep,
    Enter,
    Ask,
    Isolated,
    Function,
    Timer,
    Abandoned,
    #[cfg(target_os = "linux")]
    Clock,
    /// The dialogue goes through a helper that outlives the child.
    #[cfg(unix)]
    Launcher,
}

impl Manner {
    /// A child on a timer costs the settle time, so it gets one round in 49.
    fn of_round(round: usize) -> Self {
        use Manner::*;
        match round % 49 {
            48 => Timer,
            #[cfg(target_os = "linux")]
            7 | 14 | 28 => Clock,
            #[cfg(unix)]
            0 | 21 | 35 => Launcher,
            turn => [Plain, Free, Lockstep, Enter, Ask, Isolated, Function][turn % 7],
        }
    }

    /// Each greets, prints 20 lines and a second prompt, and ends after another line.
    fn spec(self) -> Spec {
        let script = |first| puppet(&[first, "lines=20", "say=more? ", "wait", "exit=3"]);
        match self {
            Self::Plain | Self::Enter | Self::Ask | Self::Abandoned => script("greet"),
            #[cfg(unix)]
            Self::Launcher => crate::support::sh("mkfifo out; cat out & exec \"$@\" >out")
                .args(["sh", env!("CARGO_BIN_EXE_puppet"), "greet", "lines=20"])
                .args(["say=more? ", "wait", "say=bye", "exit=3"])
                .isolated(true),
            Self::Free => script("greet").lockstep(false),
            Self::Lockstep => script("greet").lockstep(true),
            Self::Timer => script("tick=20").lockstep(true),
            #[cfg(target_os = "linux")]
            Self::Clock => script("tick=20").virtual_clock(true),
            Self::Isolated => puppet(&["greet", "lines=20", "file=prompt", "wait", "exit=3"])
                .isolated(true)
                .file("prompt", "more? "),
            Self::Function => child!(|| {
                let read = |prompt| {
                    eprint!("{prompt}");
                    std::io::stdin().lines().next().unwrap().unwrap()
                };
                println!("hello, {}!", read("name? "));
                (1..=20).for_each(|line| println!("line {line}"));
                read("more? ");
            }),
        }
    }
}

fn dialogue(name: &str, manner: Manner) {
    let app = Session::spawn(manner.spec()).unwrap();
    let lines: String = (1..=20).map(|line| format!("line {line}\n")).collect();
    let answer = format!("hello, {name}!\n{lines}");
    let whole = format!("name? {name}\n{answer}more? ");
    if let Manner::Lockstep | Manner::Timer = manner {
        assert_eq!(app.text(), "name? ");
        app.send_line(name);
        assert_eq!(app.text(), whole);
    } else {
        app.expect("name? ");
        match manner {
            Manner::Abandoned => return,
            Manner::Ask => assert_eq!(app.ask(name, "more? "), answer),
            Manner::Enter => {
                app.enter(name);
                assert_eq!(app.expect(name).before(), "hello, ");
                app.expect("more? ");
            }
            _ => {
                app.send_line(name);
                app.expect("more? ");
            }
        }
    }
    app.send_line("no");
    let code = if manner == Manner::Function { 0 } else { 3 };
    assert_eq!(app.wait_exit().code(), Some(code));
    #[cfg(unix)]
    if manner == Manner::Launcher {
        return assert_eq!(app.text(), whole + "no\nbye");
    }
    assert_eq!(app.text(), whole + "no\n");
}

/// A dialogue, and now and then a process that would stay behind, or a test that ends without Drop.
fn play(id: usize, round: usize) {
    dialogue(&format!("t{id}r{round}"), Manner::of_round(round));
    #[cfg(unix)]
    match round % 50 {
        10 | 30 => crate::daemons::leave_a_process(id + round),
        20 => crate::daemons::end_a_test(id + round / 50).assert_gone(),
        _ => {}
    }
}

/// Has 32 threads hold so many dialogues each beside a busy loop on every core, in a process of its
/// own. Afterwards that has what it began with, and its folder for temporary files is empty.
fn talk_under_load(rounds: usize) {
    if !is_rerun() {
        // On Unix a longer path would send the children's homes elsewhere.
        let temp = tempfile::tempdir_in(if cfg!(unix) { "/tmp" } else { "." }).unwrap();
        outcome(
            rerun().envs(["TMPDIR", "TMP"].map(|name| (name, temp.path()))),
            true,
        );
        assert_eq!(std::fs::read_dir(temp.path()).unwrap().count(), 0);
        return;
    }
    dialogue("first", Manner::Function);
    let before = resources();
    let done = &AtomicBool::new(false);
    thread::scope(|scope| {
        let cores = thread::available_parallelism().unwrap().get();
        let spin = || while !done.load(Ordering::Relaxed) {};
        let load: Vec<_> = (0..cores).map(|_| scope.spawn(spin)).collect();
        let talk = |id: usize| move || (2 * id..2 * id + rounds).for_each(|round| play(id, round));
        let talkers: Vec<_> = (0..32).map(|id| scope.spawn(talk(id))).collect();
        let failures = talkers
            .into_iter()
            .filter_map(|talker| talker.join().err())
            .count();
        done.store(true, Ordering::Relaxed);
        load.into_iter().for_each(|thread| thread.join().unwrap());
        assert_eq!(failures, 0);
    });
    // This removes the homes of the last tests that were killed.
    dialogue("last", Manner::Isolated);
    assert_eq!(resources(), before);
}

#[test]
fn a_thousand_starts_leave_nothing_behind() {
    require_pty!();
    if reran_alone() {
        return;
    }
    // The system's libraries keep some of what they open when first used.
    dialogue("first", Manner::Plain);
    dialogue("first", Manner::Abandoned);
    Session::spawn(Spec::new("./no-such-program")).unwrap_err();
    let before = resources();
    // A start takes a hundred times as long on ConPTY.
    for round in 0..if cfg!(windows) { 20 } else { 500 } {
        dialogue("tom", [Manner::Plain, Manner::Abandoned][round % 2]);
        Session::spawn(Spec::new("./no-such-program")).unwrap_err();
    }
    assert_eq!(resources(), before);
}

#[test]
#[cfg(target_os = "linux")]
fn no_child_sees_anothers_terminal() {
    require_pty!();
    let look = || {
        for _ in 0..25 {
            let app = Session::spawn(puppet(&["say=ready", "hang"])).unwrap();
            app.expect("ready");
            let open = std::fs::read_dir(format!("/proc/{}/fd", app.pid())).unwrap();
            let open: Vec<_> = open
                .map(|entry| entry.unwrap().path().read_link().unwrap())
                .collect();
            assert_eq!(open, vec![app.tty_name(); 3]);
        }
    };
    thread::scope(|scope| (0..8).for_each(|_| _ = scope.spawn(look)));
}

#[test]
#[cfg(target_os = "linux")]
fn waiting_does_not_wake_anyone() {
    require_pty!();
    if reran_alone() {
        return;
    }
    let app = Session::spawn(crate::support::sh(
        "echo ready; exec <&- >&- 2>&-; read x </dev/tty",
    ))
    .unwrap();
    app.expect("ready\n");
    // The reader's state, and how often it has been switched out.
    let reader = || {
        let tasks = std::fs::read_dir("/proc/self/task").unwrap().flatten();
        let mut statuses =
            tasks.map(|task| std::fs::read_to_string(task.path().join("status")).unwrap());
        let status = statuses.find(|status| status.contains("expectty reader"))?;
        let lines = status.lines().filter(|line| line.contains("ctxt_switches"));
        status
            .contains("State:\tS")
            .then(|| lines.collect::<String>())
    };
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(10);
    // It may still be on its way to sleep. One that spins or polls is never the same twice.
    loop {
        let before = reader();
        app.within(std::time::Duration::from_millis(300))
            .try_expect("never")
            .unwrap_err();
        if before.is_some() && before == reader() {
            break;
        }
        assert!(
            std::time::Instant::now() < deadline,
            "the reader keeps waking"
        );
    }
}

#[test]
#[cfg(target_os = "linux")]
fn dialogues_of_every_manner_under_load_leave_nothing_behind() {
    require_pty!();
    talk_under_load(8);
}

#[test]
#[ignore = "200,000 dialogues, which take minutes"]
fn soak() {
    require_pty!();
    talk_under_load(6250);
}

#[test]
#[cfg(target_os = "linux")]
fn an_open_synchronized_update_leaves_no_thread() {
    require_pty!();
    if crate::support::reran_patiently() {
        return;
    }
    let before = resources();
    let app = Session::spawn(puppet(&["say=\x1b[?2026hhalf", "wait"])).unwrap();
    app.expect("half");
    drop(app);
    assert_eq!(resources(), before);
}
