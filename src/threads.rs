//! Starts the session's threads.

use std::io;
use std::thread::{Builder, JoinHandle};

/// The work is boxed, so that all that it takes to start a thread is compiled once.
pub(crate) fn spawn(
    name: &str,
    work: impl FnOnce() + Send + 'static,
) -> io::Result<JoinHandle<()>> {
    let work: Box<dyn FnOnce() + Send> = Box::new(work);
    Builder::new().name(name.into()).spawn(work)
}
