//! What a test may pass on: not its own typing, not half of a match, and not a secret that was shown.

mod echo;
#[cfg(unix)]
mod finished;
mod secrets;
