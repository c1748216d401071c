//! What needs exact idleness: each shape of event loop, beside busy loops.

mod answers;
mod inputs;
mod loops;
mod moments;
mod reports;
mod screens;
mod support;
mod typing;
mod watching;
