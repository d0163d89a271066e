//! Tests through the real program, the real store and the real file system.

mod basics;
mod harness;
mod news;
