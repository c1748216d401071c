//! The manual. It starts with the tutorial on the [front page](crate).

#[doc = include_str!("recipes.md")]
pub mod recipes {}

#[doc = include_str!("reading.md")]
pub mod reading {}

#[doc = include_str!("screens.md")]
pub mod screens {}

#[doc = include_str!("clock.md")]
pub mod clock {}

#[doc = include_str!("isolation.md")]
pub mod isolation {}

#[doc = include_str!("exploring.md")]
pub mod exploring {}

#[doc = include_str!("debugging.md")]
pub mod debugging {}

#[doc = include_str!("ci.md")]
pub mod ci {}

#[doc = include_str!("turns.md")]
pub mod turns {}

#[doc = include_str!("platforms.md")]
pub mod platforms {}

#[doc = include_str!("migrating.md")]
pub mod migrating {}

#[doc = include_str!("changelog.md")]
pub mod changelog {}

#[doc = include_str!("architecture.md")]
pub mod architecture {}

#[doc = include_str!("performance.md")]
pub mod performance {}
