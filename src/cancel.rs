//! Asking the work that is under way to stop.

use std::sync::{
    Arc,
    atomic::{AtomicU64, Ordering::Relaxed},
};

use crate::error::{Error, Result};

/// A cancellation token. A cancel reaches the tokens that exist, and none that is renewed later.
#[derive(Clone, Debug, Default)]
pub struct Cancel {
    cancels: Arc<AtomicU64>,
    seen: u64,
}

impl Cancel {
    pub fn cancel(&self) {
        self.cancels.fetch_add(1, Relaxed);
    }

    /// A token for work that starts now.
    pub fn renewed(&self) -> Self {
        Self { cancels: self.cancels.clone(), seen: self.cancels.load(Relaxed) }
    }

    pub fn is_cancelled(&self) -> bool {
        self.cancels.load(Relaxed) != self.seen
    }

    /// Long work calls this wherever it can safely end.
    pub fn check(&self) -> Result<()> {
        if self.is_cancelled() { Err(Error::Stopped) } else { Ok(()) }
    }
}
