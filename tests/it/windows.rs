//! What only Windows' console host makes necessary.

use expectty::{ErrorKind, Explorer, Pty, Session, require_pty, session};

use crate::support::{fails, is_rerun, outcome, puppet, rerun};

#[test]
fn one_column_is_refused_at_the_start_and_in_a_resize() {
    let why = "the terminal size 1x5 is invalid: Windows needs at least 2 columns, because a wide \
               character hangs its console host at 1";
    let spec = puppet(&["say=a", "hang"]);
    let app = session!(spec.clone().size(2, 1));
    app.expect("a");
    fails(app.try_resize(1, 5), ErrorKind::Invalid, why);
    let pty = Pty::spawn(spec.clone()).unwrap();
    fails(pty.resize(1, 5), ErrorKind::Invalid, why);
    fails(Session::spawn(spec.size(1, 5)), ErrorKind::Invalid, why);
}

#[test]
fn the_explorer_says_once_what_it_could_not_judge_of_a_child_that_exits() {
    require_pty!();
    if is_rerun() {
        let explorer = Explorer::new(puppet(&["say=ready", "wait"]));
        return explorer.keys([expectty::Key::Enter]).steps(3).run();
    }
    let printed = outcome(&mut rerun(), true);
    let notice = "expectty: PARTLY SKIPPED assert_restored at windows.rs:";
    assert_eq!(printed.matches(notice).count(), 1, "{printed}");
}
