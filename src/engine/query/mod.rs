//! Queries. Each reads one snapshot, and none needs the writer.

mod check;
mod export;
mod hot;
mod log;
mod neighbours;
mod search;
mod show;
mod snippet;
mod status;
mod tree;
mod trend;
mod view;
mod window;

pub use check::Check;
pub use export::{Export, Row};
pub use hot::{GetHot, Hot, HotTopic};
pub use log::{GetLog, Logged};
pub use neighbours::{Fit, Why};
pub use search::{Hit, Search};
pub use show::{DocumentView, GranuleView, Show, Shown};
pub use status::{GetStatus, MissingFiles, Skip, Status};
pub use tree::{GetTree, Node};
pub use trend::Trend;
pub use view::{Headline, Summary};
pub(crate) use view::{LabelCache, View};
pub use window::Window;
pub(crate) use window::check_order;
