//! Typed tables over sled, and the defences against the ways in which sled fails.

pub mod blocks;
pub mod database;
pub mod kv;
pub mod seal;
