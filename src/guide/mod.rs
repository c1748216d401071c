//! The manual. It starts with the tutorial on the [front page](crate).

#[doc = include_str!("first_tests.md")]
pub mod first_tests {}

#[doc = include_str!("reading.md")]
pub mod reading {}

#[doc = include_str!("lockstep.md")]
pub mod lockstep {}

#[doc = include_str!("clock.md")]
pub mod clock {}

#[doc = include_str!("recipes.md")]
pub mod recipes {}

#[doc = include_str!("snapshots.md")]
pub mod snapshots {}

#[doc = include_str!("isolation.md")]
pub mod isolation {}

#[doc = include_str!("terminal.md")]
pub mod terminal {}

#[doc = include_str!("exploring.md")]
pub mod exploring {}

#[doc = include_str!("flakes.md")]
pub mod flakes {}

#[doc = include_str!("debugging.md")]
pub mod debugging {}

#[doc = include_str!("ci.md")]
pub mod ci {}

#[doc = include_str!("layers.md")]
pub mod layers {}

#[doc = include_str!("platforms.md")]
pub mod platforms {}

#[doc = include_str!("migrating.md")]
pub mod migrating {}

#[doc = include_str!("architecture.md")]
pub mod architecture {}

#[doc = include_str!("performance.md")]
pub mod performance {}

#[doc = include_str!("changelog.md")]
pub mod changelog {}
