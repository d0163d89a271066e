//! Queries. Each reads one snapshot, and none needs the writer.

mod check;
mod export;
mod log;
mod neighbours;
mod search;
mod show;
mod snippet;
mod status;
mod tree;
mod view;

pub use check::Check;
pub use export::{Export, Row};
pub use log::{GetLog, Logged};
pub use neighbours::{Fit, Why};
pub use search::{Hit, Search};
pub use show::{DocumentView, GranuleView, Show, Shown};
pub use status::{GetStatus, MissingFiles, Skip, Status};
pub use tree::{GetTree, Node};
pub use view::{Headline, Summary};
pub(crate) use view::{LabelCache, View};
