//! Drives real children through the public API. A module is a topic.

#[cfg(unix)]
#[macro_use]
mod installed;
#[cfg(target_os = "linux")]
mod browser;
mod support;

#[cfg(unix)]
mod asking;
#[cfg(windows)]
mod batch_files;
mod cleanup;
mod clock;
mod closed_terminal;
#[cfg(unix)]
mod configuring;
#[cfg(wine)]
mod conpty;
mod crashes;
#[cfg(unix)]
mod daemons;
#[cfg(unix)]
mod deadlines;
mod ending;
mod evidence;
mod exploring;
mod floods;
mod functions;
mod futures;
mod going;
mod idle;
mod interact;
mod isolation;
#[cfg(unix)]
mod jobs;
#[cfg(target_os = "linux")]
mod kernels;
#[cfg(unix)]
mod keys;
mod layers;
mod leaks;
#[cfg(unix)]
mod long_lines;
mod looks;
#[cfg(target_os = "linux")]
mod pictures;
#[cfg(unix)]
mod piped_input;
#[cfg(unix)]
mod pipes;
#[cfg(unix)]
mod pixels;
mod preparing;
#[cfg(unix)]
mod programs;
mod prompts;
mod reading;
#[cfg(unix)]
mod recipes;
#[cfg(unix)]
mod recorded_tests;
mod recordings;
mod reports;
#[cfg(unix)]
mod restoring;
mod screens;
#[cfg(unix)]
mod secrets;
#[cfg(unix)]
mod settings;
mod shaking;
mod sharing;
mod shell_history;
mod skips;
mod stale_homes;
mod starting;
mod staying;
mod traces;
mod transcripts;
mod turns;
mod typing;
#[cfg(unix)]
mod updates;
#[cfg(windows)]
mod windows;
