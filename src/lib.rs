//! Files Chinese and English documents into a persistent tree of themes, running stories and events.
//!
//! Open an [`Archive`], add documents or [`Index`] folders, and [ask](Archive::ask) it things. Every
//! change is durable when its call returns, and opening the store again reprocesses nothing.
//!
//! ```
//! use granule::{Archive, Document, GetTree, Search};
//!
//! let folder = tempfile::tempdir()?;
//! let archive = Archive::open(folder.path())?;
//! let report = |title: &str, text: &str| Document {
//!     title: Some(title.into()),
//!     text: text.into(),
//!     ..Document::default()
//! };
//! let storm = archive.add(report("台风登陆", "台风今晨在沿海登陆，渔船已回港避风。"))?;
//! archive.add(report("Rovers win the cup", "A late goal settled the final."))?;
//!
//! assert_eq!(archive.ask(Search::new("颱風"))?[0].row.id, storm);
//! archive.remove(storm)?;
//! assert_eq!(archive.ask(GetTree::default())?.granule.size, 1);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A store is open in one process at a time. A [`Connection`] reaches it either way: through a
//! running daemon, or by opening it. [`Watcher`] and [`Server`] are the two halves of the daemon.

#![warn(missing_docs)]

mod daemon;
#[doc(hidden)]
pub mod document;
mod engine;
mod error;
mod store;
mod web;

// The algorithms are public for the program and the tools, and may change in any release.
#[doc(hidden)]
pub mod detect;
#[doc(hidden)]
pub mod encode;
#[doc(hidden)]
pub mod formats;
#[doc(hidden)]
pub mod label;
#[doc(hidden)]
pub mod metrics;
#[doc(hidden)]
pub mod text;
#[doc(hidden)]
pub mod tree;
#[doc(hidden)]
pub mod vector;

pub use daemon::{Connection, Server, Watcher};
#[doc(inline)]
pub use document::{DocId, Document, GranuleId, Id, Time};
pub use engine::*;
pub use error::{Error, Result};
#[doc(inline)]
pub use tree::Kind;
pub use web::{Language, Web, report};
