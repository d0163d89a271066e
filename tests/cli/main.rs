//! Tests through the real program, the real store and the real file system.

mod basics;
mod filing;
mod harness;
mod mirror;
mod model;
mod news;
mod queries;
mod watching;
