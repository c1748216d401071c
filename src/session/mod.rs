//! `Session`, and the layers below it.
//!
//! A method of a [`View`] makes a `call`, which waits for something by asking the `engine`. The `tools` for
//! debugging are built on calls too.

mod call;
mod child;
mod engine;
pub(crate) mod macros;
mod run;
mod tools;
mod view;

pub(crate) use call::answer::Answered;
pub use child::Session;
pub use run::run;
pub(crate) use tools::script::Action;
pub use view::View;
