//! `Explorer`: takes random steps, and turns what goes wrong into a test.
//!
//! A `walk` chooses the steps, and a `run` takes them on one child. What a run finds goes to `shorten`,
//! and then to `summary` for its report and to `lines` for its Rust. The functions on the way to a
//! session's call track their caller, so that a report's steps name the test's line.

mod base;
mod finding;
mod lines;
mod plan;
mod run;
mod search;
mod shorten;
mod summary;
mod walk;

pub use base::Explorer;
