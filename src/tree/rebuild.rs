//! Clusters everything again, forgetting the order in which it came.

use std::collections::BTreeMap;

use super::{Kind, Op, ROOT, Reason, Scratch, Tree, communities::Item, partition::Partition};
use crate::document::{DocId, GranuleId};

impl Tree {
    /// Finds topics, events and themes afresh from the vectors in hand. Granules keep their ids where
    /// they correspond, and people's decisions stand.
    pub fn rebuild(&mut self, scratch: &mut Scratch) {
        self.prune();
        let mut items = Vec::new();
        for (at, story) in self.fresh_stories().iter().enumerate() {
            let part = (story.len() > 1 || self.copies(story[0]) > 1).then_some(at);
            let holders =
                story.iter().map(|&doc| (doc, Some(self.docs[doc].topic).filter(|&it| it != ROOT)));
            // A document that was loose and still is stays in its theme.
            let movers = holders.filter(|(_, topic)| topic.is_some() || story.len() > 1);
            items.extend(movers.map(|(doc, topic)| Item::of_part(self, doc, topic, part)));
        }
        self.apply(
            scratch,
            Partition { within: ROOT, kind: Kind::TopicEvent, items, reason: None },
        );
        self.prune();
        for id in self.all_granules() {
            if self.nodes.get(id).is_some_and(|node| node.record.kind.is_topic()) {
                self.refine(scratch, id);
                self.mark_examined(id);
            }
        }
        self.prune();
        self.regroup_afresh(scratch, ROOT);
        self.describe_all();
        self.log(Op::Rebuild, ROOT, &[], Reason::Rebuilt);
    }

    fn is_kept_topic(&self, topic: GranuleId) -> bool {
        topic != ROOT && self.constraints().is_kept(topic)
    }

    /// The topics and lone documents of a new tree of the free documents, filed in order of time.
    fn fresh_stories(&self) -> Vec<Vec<DocId>> {
        let mut documents = self.originals();
        documents.retain(|&doc| {
            self.constraints().is_free(doc) && !self.is_kept_topic(self.docs[doc].topic)
        });
        documents.sort_by_key(|&doc| self.docs[doc].time);
        let (mut fresh, scratch) = (Self::new(self.params), &mut Scratch::default());
        for &doc in &documents {
            fresh.insert(scratch, doc, self.docs[doc].time, self.vectors[doc].clone());
            fresh.pending.effort = 0;
        }
        while !fresh.settle(scratch) {}
        documents.sort_unstable();
        let mut stories: BTreeMap<(GranuleId, Option<DocId>), Vec<DocId>> = BTreeMap::new();
        for doc in documents {
            let topic = fresh.docs[doc].topic;
            stories.entry((topic, (topic == ROOT).then_some(doc))).or_default().push(doc);
        }
        stories.into_values().collect()
    }

    fn regroup_afresh(&mut self, scratch: &mut Scratch, theme: GranuleId) {
        self.examine_theme(scratch, theme, false);
        self.subthemes(theme).into_iter().for_each(|child| self.regroup_afresh(scratch, child));
    }
}
