//! Files Chinese and English documents into a persistent tree of themes, stories and events.

pub mod detect;
pub mod document;
pub mod encode;
pub mod formats;
pub mod metrics;
pub mod text;
pub mod tree;
pub mod vector;
