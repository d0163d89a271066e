//! The page, its JSON API, and the report that shares its templates.
//!
//! Pages are rendered here, from the same requests that the CLI makes. `assets/desk.js` only
//! refreshes them and sends corrections. `docs/web.md` describes the routes and the guards.

mod address;
mod api;
mod guard;
mod lease;
mod report;
mod routes;
mod server;
mod views;
mod wording;

pub use address::Address;
pub use report::report;
pub use server::Web;
pub use wording::{date, span};

use crate::language::Language;

const STYLE: &str = include_str!("assets/style.css");
