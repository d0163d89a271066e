//! Files Chinese and English documents into a persistent tree of themes, stories and events.

pub mod document;
pub mod formats;
pub mod text;
pub mod tree;
pub mod vector;
