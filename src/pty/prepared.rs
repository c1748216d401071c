//! The part of a start that decides which `Spec` starts: the home, its files, and `Spec::prepare`.

use std::collections::VecDeque;
use std::mem;

use super::home::Home;
use crate::error::{Error, Result};
use crate::spec::Spec;

/// A closure may add further ones, but more than this many mean that one keeps adding itself.
const MAX_ADDED: usize = 100;

/// A `Spec` that is ready to start, with its home. Dropping it removes a new home.
pub(crate) struct Prepared {
    /// The `Spec` that the closures have returned. Settings must be read here, since a closure may have changed
    /// them.
    pub(crate) spec: Spec,
    pub(super) home: Option<Home>,
}

impl Prepared {
    pub(crate) fn new(mut spec: Spec) -> Result<Self> {
        spec.validate()?;
        let Some(home) = Home::make(&spec)? else {
            return Ok(Self { spec, home: None });
        };
        let limit = spec.preparers.len() + MAX_ADDED;
        let mut preparers = VecDeque::new();
        for _ in 0..=limit {
            // The files and the closures are taken out of the `Spec`, so that the next result holds only new
            // ones.
            home.put_files(&spec)?;
            spec.files.clear();
            preparers.extend(mem::take(&mut spec.preparers));
            let Some(prepare) = preparers.pop_front() else {
                let home = Some(home);
                return Ok(Self { spec, home });
            };
            spec = prepare.0(home.path(), spec);
            spec.validate()?;
            if !home.is_asked_for_by(&spec) {
                return Err(Error::invalid(
                    "Spec::prepare returned a Spec with another isolation, but the home is made \
                     already: leave that as it was, and on a new Spec repeat isolated or isolated_in",
                ));
            }
        }
        Err(Error::invalid(format!(
            "the closures of Spec::prepare have added over {MAX_ADDED} more: does one add itself?"
        )))
    }
}
