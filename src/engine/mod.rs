//! The library's public face: an [`Archive`], and the requests that it answers.

mod activity;
mod archive;
mod backup;
mod collection;
mod correct;
mod filer;
mod folders;
mod maintain;
mod methods;
mod pipeline;
mod query;
mod request;
mod settings;
mod similar;
mod writer;

pub use activity::{GetProgress, Progress, Stop};
pub use archive::{Archive, Options};
pub use backup::{Backup, WriteBackup};
pub use correct::*;
pub use folders::*;
pub use maintain::*;
pub use methods::*;
pub use query::*;
pub use request::{Ask, Request};
pub use settings::Settings;
pub use similar::*;
