//! A function as the child.
//!
//! The test's executable is started again, with a variable that names a [`ticket`]. Each `child!`
//! has put a constructor in that executable, and the one that the ticket names runs its function
//! before `main`. So the test harness never starts.

mod entry;
mod macros;
mod outcome;
#[cfg(test)]
mod tests;
mod ticket;

pub use entry::{Constructor, run_if_named};
pub use macros::{function_spec, must_capture_nothing};
pub(crate) use outcome::{Function, LAST_ANSWER};
