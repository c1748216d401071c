//! `Session`, and the layers below it.
//!
//! A method of a [`View`] makes a `call`, which waits for something by asking the `engine`.

mod call;
mod child;
mod engine;
pub(crate) mod macros;
mod run;
mod view;

pub(crate) use call::answer::Answered;
pub use child::Session;
pub use run::run;
pub use view::View;
