//! Holding a store that no daemon holds, only for as long as the page is in use.

use std::time::{Duration, Instant};

use parking_lot::{Mutex, RwLock};

use crate::{
    daemon::{Connection, Server},
    error::Result,
    request::Ask,
};

/// Long enough to keep the caches from click to click, and short enough for `watch` to wait out.
const IDLE: Duration = Duration::from_secs(5);

pub struct Lease {
    /// While we hold the store we answer other commands, and this is when we last used it.
    held: Mutex<Option<(Server, Instant)>>,
    /// Read by each request under way.
    busy: RwLock<()>,
    pub store: Connection,
}

impl Lease {
    pub fn new(store: Connection) -> Self {
        Self { held: Mutex::default(), busy: RwLock::default(), store }
    }

    pub fn ask<R: Ask>(&self, request: R) -> Result<R::Answer> {
        let _busy = self.busy.read();
        self.store.ask_holding(request, |archive| {
            let mut held = self.held.lock();
            let server = held
                .take()
                .map_or_else(|| Server::start(archive.clone(), false), |(server, _)| Ok(server));
            *held = Some((server.inspect_err(|_| self.store.release())?, Instant::now()));
            Ok(())
        })
    }

    pub fn release_if_idle(&self) {
        let Some(_alone) = self.busy.try_write() else { return };
        let mut held = self.held.lock();
        // Progress means that another command has us doing long work.
        if held
            .take_if(|(_, used)| used.elapsed() > IDLE && self.store.progress().is_none())
            .is_some()
        {
            self.store.release();
        }
    }
}
