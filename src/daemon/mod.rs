//! Sharing one store among processes, and keeping it up to date with folders.
//!
//! sled admits one process. The one that holds the store answers the others over a local socket.

mod bulk;
mod connection;
mod server;
mod watcher;
mod wire;

pub use connection::Connection;
pub use server::Server;
pub use watcher::Watcher;
