//! A tree's tables in plain maps, in place of a store.

use std::collections::{BTreeMap, BTreeSet};

use crate::{
    cache::{Sink, Source},
    document::DocId,
    tree::*,
    vector::Vector,
};

macro_rules! tables {
    ($($table:ident: $value:ty,)*) => {
        #[derive(Clone, Default)]
        pub struct Stored {
            $(pub $table: BTreeMap<u32, $value>,)*
        }

        $(impl Source<$value> for Stored {
            fn load(&self, id: u32) -> Option<$value> {
                self.$table.load(id)
            }
        }

        impl Sink<$value> for Stored {
            fn store(&mut self, id: u32, value: Option<&$value>) {
                self.$table.store(id, value);
            }
        })*
    };
}

tables! {
    nodes: Box<Node>,
    docs: Doc,
    vectors: Vector,
    reprints: BTreeSet<DocId>,
    profiles: Profile,
    posted: Posted,
}

impl Sources for Stored {}

impl Sinks for Stored {
    fn clear_posted(&mut self) {
        self.posted.clear();
    }
}
