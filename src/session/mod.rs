//! `Session` and `View`: the reader, waits, input, cleanup and the skip macros.

mod call;
mod child;
mod expect;
mod failure;
mod future;
mod interact;
mod keyboard;
mod prompts;
mod reader;
mod run;
mod screen;
mod settings;
mod shared;
pub(crate) mod skip;
mod typing;
mod view;
mod waits;

pub use child::Session;
pub use run::run;
pub use view::View;
