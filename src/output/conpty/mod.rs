//! Reads the text out of what ConPTY paints.
//!
//! The console host in Windows keeps a screen of its own, and sends the escapes that paint it. On a grid
//! they give the right screen. Read as text, they break wrapped lines, pad rows and repeat old lines. This
//! module stands between the parser and the text view. Every sequence still reaches the terminal at once,
//! and only text is held back, until what follows shows what it is.

mod margin;
mod repaint;
mod router;
mod spot;
#[cfg(test)]
mod tests;

pub(super) use router::Conpty;
