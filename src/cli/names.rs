//! Arguments that take an id, or the name that a person gave a granule.

use super::Context;
use crate::{Error, FindNamed, GranuleId, Id, Result};

#[derive(Clone)]
pub struct Named(String);

impl From<String> for Named {
    fn from(typed: String) -> Self {
        Self(typed)
    }
}

impl Context {
    /// It leaves the store held.
    pub fn id(&self, Named(typed): &Named) -> Result<Id> {
        typed
            .parse()
            .or_else(|_| self.store.ask(FindNamed { name: typed.clone() }).map(Id::Granule))
    }

    pub fn ids(&self, named: &[Named]) -> Result<Vec<Id>> {
        named.iter().map(|named| self.id(named)).collect()
    }

    pub fn granule(&self, named: &Named) -> Result<GranuleId> {
        match self.id(named)? {
            Id::Granule(id) => Ok(id),
            Id::Document(id) => {
                Err(Error::BadArgument(format!("{id} is not a granule's id, such as g12")))
            }
        }
    }

    /// With none, the root.
    pub fn branch(&self, named: Option<&Named>) -> Result<GranuleId> {
        named.map_or(Ok(GranuleId::ROOT), |named| self.granule(named))
    }
}
