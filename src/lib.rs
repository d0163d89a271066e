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
//! running daemon, or by opening it. The requests are listed here, and the types of their answers
//! are in the modules.

#![warn(missing_docs)]

// A group uses only itself and those above it. `docs/architecture.md` has the map.
mod cache;
mod cancel;
mod document;
mod error;
mod period;
mod platform;
mod tuning;
mod zone;

mod formats;
mod label;
mod language;
mod methods;
mod metrics;
mod text;
mod tree;
mod vector;

mod index;
mod settings;
mod store;
mod view;

pub mod admin;
pub mod corrections;
mod experiments;
pub mod mirror;
pub mod reports;
pub mod search;

mod archive;
mod request;

mod brief;
mod cli;
mod daemon;
mod web;

pub use admin::{Check, Compact, Rebuild, Stop};
pub use archive::{Archive, Options};
pub use corrections::{
    Merge, Move, MoveAll, New, NewTheme, Pin, PreviewTheme, Rename, Split, Undo, UndoEntry, Unfold,
};
pub use daemon::Connection;
pub use document::{Details, DocId, Document, GranuleId, Id, Time};
pub use error::{Error, ErrorKind, Result};
pub use language::Language;
pub use mirror::{Forget, Index};
pub use period::Bound;
pub use reports::{
    CountUndated, Extent, FindNamed, GetAlerts, GetDigest, GetHot, GetLatest, GetLog, GetMap,
    GetMutes, GetProgress, GetSimilar, GetStatus, GetSubjects, GetTargets, GetTimeline, GetTopics,
    GetTree, GetVolume, MarkRead, Mute, Preview, Show, Track, Unmute, Untrack,
};
pub use request::{Ask, Request};
pub use search::{Count, CountBy, GetFields, Search, SearchWithTotal};

/// The program's entry, and what the project's own tools measure. Any release may change these.
#[doc(hidden)]
pub mod internals {

    pub use crate::{
        cli::main,
        document::DAY,
        methods::encode::{autoencoder, matrix::multiply},
        metrics::{Scores, Separation},
        text::{Analyzer, is_han},
        tree::{Params, Scratch, Tree},
        vector::{TermId, Vector, Vocabulary, Weights},
    };

    pub mod formats {
        pub use crate::formats::{Extractor, Item, Options, Unreadable, read};
    }
}
