//! What each granule lists, against the granules and documents that name it.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::{Audit, Balance};
use crate::{
    document::GranuleId,
    error::Result,
    tree::{Granule, Kind, Span},
};

#[derive(Hash)]
enum List {
    Children,
    Themes,
    Documents,
}

#[derive(Default)]
struct Contents {
    lists: Balance,
    /// The span of the documents that it holds itself: as it says, and as they do.
    held: [Option<Span>; 2],
}

impl Audit<'_> {
    /// Returns them all, without their words.
    pub(super) fn granules(&mut self) -> Result<Vec<(GranuleId, Granule)>> {
        let (snapshot, state) = (self.snapshot, &self.snapshot.meta.tree);
        let mut contents = BTreeMap::<GranuleId, Contents>::new();
        let (mut granules, mut topics) = (Vec::new(), FxHashMap::default());
        let (mut kinds, mut named) = ([0; 4], Vec::new());
        snapshot.for_each_node(|id, node| {
            let own = contents.entry(id).or_default();
            node.children.iter().for_each(|child| own.lists.add((List::Children, child), -1));
            node.themes.iter().for_each(|theme| own.lists.add((List::Themes, theme), -1));
            node.documents.iter().for_each(|doc| own.lists.add((List::Documents, doc), -1));
            own.held[0] = node.held;
            let sorted =
                node.children.is_sorted() && node.themes.is_sorted() && node.documents.is_sorted();
            self.require(sorted, || format!("the lists of {id} are out of order"));
            self.require(id.0 <= state.last_id, || format!("the id of {id} was never given out"));
            let Granule { parent, kind, .. } = node.record;
            if id != GranuleId::ROOT {
                let above = &mut contents.entry(parent).or_default().lists;
                above.add((List::Children, id), 1);
                above.add((List::Themes, id), (kind == Kind::Theme).into());
                kinds[kind as usize] += 1;
            }
            if kind != Kind::Theme {
                topics.insert(id, if kind == Kind::Event { parent } else { id });
            }
            named.extend(node.record.name.is_some().then_some(id));
            granules.push((id, Granule { keywords: Vec::new(), second: None, ..node.record }));
            Ok(())
        })?;
        self.count("its granules", kinds == state.kinds);
        self.count("which granules are named", state.named.iter().eq(&named));
        snapshot.for_each_doc(|id, doc| {
            let (holder, original) = (doc.place.granule, doc.place.duplicate_of.is_none());
            let topic = topics.get(&holder).copied();
            self.require(topic == doc.topic(), || format!("{id} names a story that it is not in"));
            let held = &mut contents.entry(holder).or_default().held[1];
            *held = Span::covering(held.iter().copied().chain(doc.seconds().map(Span::at)));
            for lister in topic.filter(|topic| *topic != holder).into_iter().chain([holder]) {
                contents
                    .entry(lister)
                    .or_default()
                    .lists
                    .add((List::Documents, id), original.into());
            }
        })?;
        for (id, Contents { lists, held }) in contents {
            self.require(lists == Balance::default(), || {
                format!("{id} does not list what it holds")
            });
            self.require(held[0] == held[1], || {
                format!("{id} has the wrong time span for the documents that it holds itself")
            });
        }
        Ok(granules)
    }
}
