//! The terminal's state apart from its cells, with no I/O. It is cheap enough to follow every byte as
//! it arrives, so that a query is answered at once.
//!
//! Users build this crate unoptimised, where every call costs. So the few small functions that run for
//! each word of the output, here and in the handlers, are marked `inline(always)`.

mod charset;
mod cluster;
mod command;
mod console_host;
mod cursor;
mod handler;
mod key;
mod kitty;
mod modes;
mod modifiers;
mod mouse;
mod palette;
mod parser;
mod pointer;
mod printer;
mod query;
mod relayed;
pub(crate) mod scan;
mod sequence;
mod status;
mod style;
mod terminal;
#[cfg(test)]
pub(crate) mod tests;
mod theme;
mod unsupported;
mod width;

pub(crate) use cluster::{Join, MAX_CLUSTER};
pub(crate) use command::{MAX_COMMAND, MAX_COPY, Payload};
pub(crate) use console_host::ConsoleHost;
pub(crate) use cursor::{Cursor, Place, Reflowed};
pub(crate) use handler::{Handler, TextRun};
pub use key::Key;
pub(crate) use modes::{Modes, UpdateTimeout};
pub use mouse::Mouse;
pub(crate) use parser::Parser;
#[cfg(test)]
pub(crate) use parser::feed_to_vte_alone;
pub(crate) use pointer::Pointer;
pub(crate) use relayed::Relayed;
pub(crate) use sequence::Sequence;
pub use status::CursorShape;
pub(crate) use status::WindowStatus;
pub use style::Color;
pub(crate) use style::{Attribute, Style};
pub(crate) use terminal::Terminal;
pub(crate) use theme::Theme;
pub(crate) use width::Columns;
