//! What the child printed, with no I/O: its history, the text view, marks and search.

#[cfg(any(windows, test))]
mod conpty;
mod decode;
mod echo;
mod echoes;
mod finder;
mod found;
mod gaps;
mod history;
mod mark;
mod outputs;
mod printed;
mod reach;
mod resizes;
mod search;
mod stream;
mod strip;
mod tape;
#[cfg(test)]
pub(crate) mod tests;
mod text;
mod typed;
mod updates;
mod visible;

pub(crate) use echo::{Echo, InputLayout, Progress, Showing, Sight};
pub(crate) use echoes::ReaderId;
pub(crate) use finder::Finder;
pub(crate) use found::MAY_BE_ECHO;
pub use found::Match;
pub(crate) use history::Output;
pub use mark::Mark;
pub(crate) use mark::{Origin, Position};
pub(crate) use outputs::Outputs;
pub(crate) use search::Search;
pub(crate) use stream::{Ends, Form, Offsets, Stream};
pub use strip::strip_ansi;
pub(crate) use typed::{Typed, Weight};
pub(crate) use visible::Visible;
