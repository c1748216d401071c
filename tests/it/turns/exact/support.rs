//! Children with a chosen shape of loop, and the busy loops that they run beside.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::Duration;

use expectty::{Key, Spec, View};

use crate::support::{is_rerun, outcome, rerun};

/// In a script, `key(SECONDS)` waits for a key, `say` prints, `show` draws the screen anew, and
/// `work(SECONDS)` computes.
const PRELUDE: &str = r"
import os, select, signal, socket, sys, termios, threading, time, tty
def key(timeout=None): return os.read(0, 1).decode() if select.select([0], [], [], timeout)[0] else ''
def say(*words): os.write(1, ''.join(map(str, words)).replace('\n', '\r\n').encode())
def show(*words): say('\x1b[H\x1b[J', *words)
def beside(f, *args): threading.Thread(target=f, args=args, daemon=True).start()
def work(seconds):
    end = time.time() + seconds
    while time.time() < end: pass
tty.setraw(0)
";

/// Python on a terminal in raw mode, with no setting.
pub(super) fn plain(script: &str) -> Spec {
    let spec = Spec::new("python3").args(["-S", "-c", &format!("{PRELUDE}{script}")]);
    spec.timeout(Duration::from_secs(30))
}

/// The same in lockstep.
pub(super) fn python(script: &str) -> Spec {
    plain(script).lockstep(true)
}

pub(super) fn by_default_and_in_lockstep(script: &str) -> [Spec; 2] {
    [plain(script), python(script)]
}

/// Types each key, and checks a bare look at the screen after it.
#[track_caller]
pub(super) fn assert_answers(app: &View, keys: &str) {
    for key in keys.chars() {
        app.press(Key::Char(key));
        assert_eq!(app.screen().text(), format!("got {key}"));
    }
}

/// For a test that needs these variables: unless this is that run, runs the test again with them.
#[track_caller]
pub(super) fn reran_with(variables: &[(&str, &str)]) -> bool {
    if !is_rerun() {
        outcome(rerun().envs(variables.iter().copied()), true);
    }
    !is_rerun()
}

/// Two threads that spin until this is dropped.
pub(super) struct BusyLoops(Arc<AtomicBool>);

impl BusyLoops {
    pub(super) fn start() -> Self {
        let is_over = Arc::new(AtomicBool::new(false));
        for is_over in [is_over.clone(), is_over.clone()] {
            thread::spawn(move || {
                while !is_over.load(Ordering::Relaxed) {
                    std::hint::spin_loop();
                }
            });
        }
        Self(is_over)
    }
}

impl Drop for BusyLoops {
    fn drop(&mut self) {
        self.0.store(true, Ordering::Relaxed);
    }
}

/// Starts a session beside busy loops, and binds it to the name.
macro_rules! start {
    ($app:ident = $spec:expr) => {
        need!("python3");
        let _busy = $crate::turns::exact::support::BusyLoops::start();
        let $app = expectty::session!($spec);
    };
}
pub(super) use start;
