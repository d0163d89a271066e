//! The queries about the tree, and their answers. Each reads one snapshot.

mod alerts;
mod assign;
mod cut;
mod digest;
mod export;
mod hot;
mod latest;
mod log;
mod map;
mod ranking;
mod reading;
mod subjects;
mod targets;
mod topics;
pub use crate::view::Placement;
pub(crate) use alerts::raise_alerts;
pub use alerts::{Alert, AlertKind, GetAlerts};
pub(crate) use assign::AssignFrom;
pub use assign::Assigned;
pub use digest::{Followed, Mention, Mentions};
pub use subjects::{GetMutes, GetSubjects, Mute, Track, Unmute, Untrack};
pub use targets::GetTargets;
pub use topics::{GetTopics, Level, Share, Topic};
mod named;
pub use named::FindNamed;
mod neighbours;

mod show;
mod similar;
mod status;
mod timeline;
mod tree;
mod trend;

mod window;

pub use digest::{Digest, GetDigest, MarkRead, Story};
pub(crate) use export::{Export, for_each_row};
pub use hot::{GetHot, Hot, HotMethod, HotTopic};
pub use latest::GetLatest;
pub use log::{GetLog, Logged};
pub use map::{GetMap, Map, Tile};

pub use neighbours::{Fit, Why};
pub use show::{DocumentView, GranuleView, Show, Shown};
pub use similar::{GetSimilar, Neighbour, Preview, Similar};
pub use status::{GetProgress, GetStatus, MissingFiles, Skip, Status};
pub use timeline::{Bar, GetTimeline, GetVolume, Moment, Timeline, Volume};
pub use tree::{GetTree, Node};
pub use trend::Trend;

pub use window::Window;

pub use crate::{
    index::Progress,
    search::{Among, CountUndated, Extent},
    tree::Kind,
    view::{Headline, Labels, Row, Summary},
};
