//! Typed tables over sled, and the defences against the ways in which sled fails.

pub mod blocks;
pub mod cache;
pub mod database;
pub mod kv;
pub mod log;
mod old_seal;
mod pack;
pub mod page_table;
pub mod reader;
pub mod seal;
mod spacers;
#[cfg(test)]
mod tests;
