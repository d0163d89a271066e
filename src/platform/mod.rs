//! All that is particular to Unix.

pub mod files;
pub mod process;
pub mod socket;
