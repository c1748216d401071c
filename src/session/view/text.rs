//! Waiting for text, and reading it.

use std::sync::Arc;

use super::base::View;
use crate::error::{Result, or_panic};
use crate::output::{Form, Match, Output};
use crate::pattern::Pattern;
use crate::report::{Aim, Outcome, Step};
use crate::session::call::text::so_far;
use crate::session::call::{Call, background, look, text};

impl View {
    /// Waits for the pattern in the text after the read position, and moves that past the match.
    ///
    /// It passes over the [echo](crate::guide::turns#the-echo) of a typed line. It fails at the timeout,
    /// or at once when the child has ended and all its output is in.
    #[track_caller]
    pub fn expect(&self, pattern: impl Into<Pattern>) -> Match {
        self.or_panic(self.try_expect(pattern))
    }

    /// Like [`expect`](Self::expect), but returns the failure. That leaves the read position alone.
    #[track_caller]
    pub fn try_expect(&self, pattern: impl Into<Pattern>) -> Result<Match> {
        let pattern = self.checked(pattern)?;
        self.call("expect", Aim::Text(Arc::clone(&pattern)))
            .run(|call| text::expect(call, &pattern))
    }

    /// [`try_expect`](Self::try_expect) as a future, for any executor. It blocks no thread of it.
    ///
    /// The timeout counts from the first poll. The read position moves only as the future completes,
    /// so dropping it loses nothing.
    #[track_caller]
    pub fn expect_async<P: Into<Pattern>>(
        &self,
        pattern: P,
    ) -> impl Future<Output = Result<Match>> + Send + 'static + use<P> {
        let reader = self.reader.clone();
        let pattern = Arc::new(pattern.into());
        let step = Step::new("expect_async", Aim::Text(Arc::clone(&pattern)));
        async move {
            pattern.check(&reader.engine().journal.secrets())?;
            background::expect(Call::new(&reader, step), pattern).await
        }
    }

    /// All the output so far, without escape sequences.
    ///
    /// Line ends are `\n`, each repaint of a line is a new line, and cursor moves ahead become
    /// spaces and newlines. See [the text](crate::guide::reading#the-text). Once the child
    /// has ended, `expect(re(r"\z")).before()` is the part that no `expect` has passed.
    #[must_use]
    #[track_caller]
    pub fn text(&self) -> String {
        self.read_all("read the text", Form::Text, |output, from| {
            output.tape(Form::Text).since(from).to_owned()
        })
    }

    /// All the output so far, with its escapes. Invalid UTF-8 becomes U+FFFD.
    #[must_use]
    #[track_caller]
    pub fn raw_text(&self) -> String {
        self.read_all("read the raw text", Form::Raw, |output, from| {
            output.tape(Form::Raw).since(from).to_owned()
        })
    }

    /// All the output so far, byte for byte.
    #[must_use]
    #[track_caller]
    pub fn raw_bytes(&self) -> Vec<u8> {
        self.read_all("read the raw bytes", Form::Raw, Output::raw_bytes)
    }

    /// Whether the pattern is in the output so far, wherever the read position is.
    ///
    /// It [waits for the child](crate::guide::turns) to finish its answer, but by default it is true as
    /// soon as the text is there.
    ///
    /// # Panics
    ///
    /// If the pattern is only in the [echo](crate::guide::turns#the-echo) of a typed line.
    #[must_use = "this checks nothing by itself: assert it, or call `expect`"]
    #[track_caller]
    pub fn contains(&self, pattern: impl Into<Pattern>) -> bool {
        let pattern = or_panic(self.checked(pattern));
        let call = self.call("contains", Aim::Presence(Arc::clone(&pattern)));
        or_panic(call.run(|call| {
            let is_there = so_far::contains(call, &pattern)?;
            look::give_result(call, Outcome::Contains(is_there));
            Ok(is_there)
        }))
    }

    /// How many matches, not overlapping, are in the output so far. Those in the echo of a typed line count
    /// too, but it panics as [`contains`](Self::contains) does if there is no other.
    #[must_use = "this checks nothing by itself: assert it"]
    #[track_caller]
    pub fn count(&self, pattern: impl Into<Pattern>) -> usize {
        let pattern = or_panic(self.checked(pattern));
        let call = self.call("count", Aim::Count(Arc::clone(&pattern)));
        or_panic(call.run(|call| {
            let count = so_far::count(call, &pattern)?;
            look::give_result(call, Outcome::Count(count));
            Ok(count)
        }))
    }

    #[track_caller]
    fn read_all<T>(
        &self,
        verb: &'static str,
        form: Form,
        read: impl FnOnce(&Output, u64) -> T,
    ) -> T {
        let call = self.quiet_call(verb, Aim::ACTION);
        let stream = self.reader.stream();
        or_panic(call.look(|call| so_far::read_all(call, stream.in_form(form), read)))
    }
}
