//! An open store together with the settings that it is filed by.

use std::sync::Arc;

use parking_lot::Mutex;
use rayon::prelude::*;
use rustc_hash::FxHashMap;

use crate::{
    error::Result,
    label::Description,
    settings::{IndexConfig, Staleness},
    store::Store,
};

/// The documents that one thread weighs at the least.
const SHARE: usize = 64;

pub(crate) struct Collection {
    pub store: Store,
    pub config: IndexConfig,
    /// The store was made otherwise than `config` says, and is to be rewritten.
    pub stale: bool,
    /// Those that queries have made or read, by [`label::key`](crate::label::key).
    pub labels: Mutex<FxHashMap<u64, Arc<Description>>>,
}

impl Collection {
    pub fn new(store: Store, config: IndexConfig) -> Result<Self> {
        let snapshot = store.read()?;
        let stale = config.staleness(&snapshot.meta.built) != Staleness::Current;
        Ok(Self { store, config, stale, labels: Mutex::default() })
    }
}

pub(super) fn in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    match items.len() < 2 * SHARE {
        // Starting the threads would cost more than filing one document does.
        true => items.iter().map(map).collect(),
        false => items.par_iter().with_min_len(SHARE).map(&map).collect(),
    }
}
