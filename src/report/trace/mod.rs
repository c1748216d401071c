//! The trace page: each step of a failed session, with the screen after it.

mod page;
mod timeline;

pub(crate) use page::Page;
pub(crate) use timeline::{Timeline, TracePoint};
