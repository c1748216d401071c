//! What a person uses to debug a test or to write one: `interact`, `record_test` and the trace page.

pub(super) mod interact;
mod keys;
mod record;
pub(super) mod script;
pub(super) mod trace;

use super::call::OnFailure;

pub(super) const ON_FAILURE: OnFailure = OnFailure {
    save_page: trace::save,
    attach: interact::attach_after,
};
