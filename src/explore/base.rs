//! `Explorer`, and what a test tells it.

use std::fmt;
use std::ops::RangeBounds;
use std::panic::Location;

use super::plan::{Closure, SearchPlan};
use super::search;
use super::walk::{Choices, Sides};
use crate::error::{Result, or_panic};
use crate::session::Action;
use crate::{Key, Screen, Session, Spec};

/// Takes random steps in [lockstep](Spec::lockstep), to find the crashes that nobody wrote a test for.
///
/// ```no_run
/// # use expectty::{Explorer, Key, Spec};
/// expectty::require_pty!();
/// Explorer::new(Spec::new("app").isolated(true))
///     .keys([Key::Up, Key::Down, Key::Tab, Key::Enter])
///     .resizes(1..=120, 1..=40)
///     .check(|_, screen| assert!(!screen.contains("NaN")))
///     .run();
/// ```
///
/// **The steps reach a real program, which does what they say.** It takes only those that you list, so
/// list none that could delete or send anything, and [isolate](Spec::isolated) the program. Each start needs
/// a new home, so [`isolated_in`](Spec::isolated_in) is refused.
///
/// A **finding** is a crash, a panic in any thread of a [`child!`](crate::child!), an exit code that is not
/// allowed, an end before the first step, a child that does not come to listen
/// within the [timeout](Spec::timeout), a terminal that is
/// [left unrestored](crate::View::assert_restored) at an allowed exit code, or a failed check. The explorer
/// then looks for a short way there, and fails with those steps as lines of Rust. See
/// [exploring](crate::guide::exploring).
#[must_use = "an Explorer does nothing until it is run"]
pub struct Explorer<'a>(SearchPlan<'a>);

impl<'a> Explorer<'a> {
    /// Explores the program of a [`Spec`] or a `Command`. It has no steps to choose from yet.
    pub fn new(spec: impl Into<Spec>) -> Self {
        Self(SearchPlan {
            spec: spec.into(),
            choices: Choices::default(),
            setups: Vec::new(),
            checks: Vec::new(),
            exit_codes: vec![0],
            steps: 500,
            seed: 0,
        })
    }

    /// Adds keys to [`press`](crate::View::press). One that is listed twice comes twice as often.
    pub fn keys(mut self, keys: impl IntoIterator<Item = Key>) -> Self {
        let steps = keys.into_iter().map(Action::Press);
        self.0.choices.typing.extend(steps);
        self
    }

    /// Adds texts for [`type_keys`](crate::View::type_keys). Each is one step.
    pub fn texts(mut self, texts: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let texts = texts.into_iter().map(|text| text.as_ref().to_owned());
        self.0.choices.typing.extend(texts.map(Action::TypeKeys));
        self
    }

    /// Lets it [`resize`](crate::View::resize) within these ranges, which lie within 1 to 2,000. Sizes lean
    /// to the ends of each. On Windows it takes two columns in place of one.
    pub fn resizes(mut self, cols: impl RangeBounds<u16>, rows: impl RangeBounds<u16>) -> Self {
        self.0.choices.sizes = Some((Sides::of(&cols), Sides::of(&rows)));
        self
    }

    /// Lets it [`click`](crate::View::click) on any cell, while the child asks for clicks. The default is
    /// off.
    pub fn clicks(mut self, on: bool) -> Self {
        self.0.choices.clicks = on;
        self
    }

    /// Adds what to do after every start, such as to get past a login. It is never shortened, and a panic
    /// in it is a finding.
    #[track_caller]
    pub fn setup(mut self, setup: impl Fn(&Session) + 'a) -> Self {
        self.0.setups.push(Closure {
            call: Box::new(setup),
            place: Location::caller(),
        });
        self
    }

    /// Adds a check, which fails by panicking. It gets the finished screen after the set-up and after
    /// each step, or the current one of a child that animates.
    ///
    /// That includes a step that ends the child in an allowed way. A check that holds only while the
    /// program runs should first ask for the [`exit_status`](Session::exit_status).
    ///
    /// A program that has deadlocked behind a thread that still reads the keys looks idle. To find that, press a key whose
    /// answer needs the other threads. Here `?` opens a help page, and Escape closes it:
    ///
    /// ```rust
    /// # use expectty::{Explorer, Key, child, require_pty};
    /// # fn main() {
    /// # require_pty!();
    /// # if cfg!(windows) { return; }
    /// # let spec = child!(|| {
    /// #     use std::io::Read;
    /// #     std::process::Command::new("stty").args(["raw", "-echo"]).status().unwrap();
    /// #     let (keys, queue) = std::sync::mpsc::channel();
    /// #     std::thread::spawn(move || for key in std::io::stdin().lock().bytes() { keys.send(key.unwrap()).unwrap() });
    /// #     let notes = std::sync::Mutex::new(());
    /// #     println!("Notes");
    /// #     for key in queue {
    /// #         match key {
    /// #             b'?' => println!("\x1b[2J\x1b[HHelp"),
    /// #             b's' => drop((notes.lock(), notes.lock())),
    /// #             _ => println!("\x1b[2J\x1b[HNotes"),
    /// #         }
    /// #     }
    /// # }).timeout(std::time::Duration::from_secs(3));
    /// # let outcome = std::panic::catch_unwind(|| {
    /// Explorer::new(spec)
    ///     .keys([Key::Down, Key::Char('s')])
    ///     .check(|app, _| {
    ///         app.press(Key::Char('?'));
    ///         app.expect_screen("Help");
    ///         app.press(Key::Esc);
    ///         app.expect_gone("Help");
    ///     })
    ///     .run();
    /// # });
    /// # let report = outcome.unwrap_err().downcast::<String>().unwrap();
    /// # assert!(report.contains("app.press(Key::Char('s'));\n    todo!(\"put the check at "), "{report}");
    /// # }
    /// ```
    ///
    /// `assert!(!app.text().contains("panicked at"))` likewise finds the panic of a binary's worker thread.
    ///
    /// So that a failed check prints one panic, the first set-up or check wraps the process's panic hook. Other panics go on to
    /// the hook that was there.
    #[track_caller]
    pub fn check(mut self, check: impl Fn(&Session, &Screen) + 'a) -> Self {
        self.0.checks.push(Closure {
            call: Box::new(check),
            place: Location::caller(),
        });
        self
    }

    /// Sets the codes with which the child may end, in place of `[0]`. It is then started again. It may
    /// also end by the signal of a Ctrl-C or a Ctrl-\ that was typed. Allowing 101, the code of a panic, also
    /// allows a panic that the function of a [`child!`](crate::child!) outlives.
    pub fn exit_codes(mut self, codes: impl IntoIterator<Item = i32>) -> Self {
        self.0.exit_codes = codes.into_iter().collect();
        self
    }

    /// Sets how many steps to take, over all starts. The default is 500.
    pub fn steps(mut self, steps: usize) -> Self {
        self.0.steps = steps;
        self
    }

    /// Sets the seed. The default is 0, and a seed gives the same steps on every system.
    ///
    /// `EXPECTTY_EXPLORE=SECONDS` replaces it with a random one, and the steps with that much time.
    pub fn seed(mut self, seed: u64) -> Self {
        self.0.seed = seed;
        self
    }

    /// Explores, and panics at a finding. It never skips, so begin the test with
    /// [`require_pty!`](crate::require_pty!).
    ///
    /// After the last step, a child that a timer could still wake gets up to a second in which to crash.
    ///
    /// To shorten the steps, it starts the child again and again, for at most a minute plus four times as long as the run that
    /// found them. Only the final run is [recorded](crate::guide::debugging#the-trace-page). A finding that does not repeat is
    /// reported with all the steps since the child's start. The lines for a failed check or set-up end in a `todo!` that names
    /// it. End those for a `child!` that never returns with `close`.
    #[track_caller]
    pub fn run(&self) {
        or_panic(self.try_run());
    }

    /// Like [`run`](Self::run), but returns the failure.
    ///
    /// A finding is [`Finding`](crate::ErrorKind::Finding), and its [`text`](crate::Error::text) is the
    /// lines of Rust alone. With no step to take, or with `isolated_in`, it is
    /// [`Invalid`](crate::ErrorKind::Invalid).
    #[track_caller]
    pub fn try_run(&self) -> Result<()> {
        search::explore(&self.0)
    }
}

impl fmt::Debug for Explorer<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Explorer")
            .field("program", &self.0.spec.program)
            .field("steps", &self.0.steps)
            .field("seed", &self.0.seed)
            .finish_non_exhaustive()
    }
}
