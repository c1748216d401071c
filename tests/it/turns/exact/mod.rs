//! What needs exact idleness: each shape of event loop, beside busy loops.

mod loops;
mod reports;
mod screens;
mod support;
mod typing;
