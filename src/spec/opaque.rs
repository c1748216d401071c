//! Settings that are too large to copy or to print.

use std::fmt;
use std::sync::Arc;

/// A setting that clones of the `Spec` share, and that its `Debug` does not spell out.
pub(crate) struct Opaque<T>(pub(crate) Arc<T>);

impl<T> Clone for Opaque<T> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<T> fmt::Debug for Opaque<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("..")
    }
}
