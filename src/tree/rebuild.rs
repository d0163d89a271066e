//! Clusters everything again, forgetting the order in which it came.

use std::collections::BTreeMap;

use super::{Kind, Op, ROOT, Reason, Scratch, Tree, correspond::correspond};
use crate::document::{DocId, GranuleId};

impl Tree {
    /// Finds topics, events and themes afresh from the vectors in hand. Granules keep their ids where
    /// they correspond, and people's decisions stand.
    pub fn rebuild(&mut self, scratch: &mut Scratch) {
        self.prune();
        let stories = self.fresh_stories();
        let items = stories
            .iter()
            .enumerate()
            .flat_map(|(at, story)| story.iter().map(move |&doc| (at, doc)));
        let items = items.map(|(at, doc)| (self.docs[doc].topic, at, self.copies(doc)));
        let found = correspond(stories.len(), items.filter(|item| item.0 != ROOT));
        let mut homes = Vec::new();
        for (story, id) in stories.iter().zip(found.ids) {
            self.set_query(scratch, story);
            let home = match id {
                Some(topic) => topic,
                None if story.len() == 1 && self.docs[story[0]].topic == ROOT => {
                    self.docs[story[0]].place.granule
                }
                None if story.len() == 1 && self.copies(story[0]) == 1 => self.route(scratch, ROOT),
                None => {
                    let theme = self.route(scratch, ROOT);
                    self.create(theme, Kind::TopicEvent)
                }
            };
            homes.push(home);
        }
        for (story, &home) in stories.iter().zip(&homes) {
            match self.kind(home) {
                Kind::Theme if self.is_free(story[0]) => self.move_document(story[0], home),
                Kind::Theme => {}
                _ => self.hand_over(story, home),
            }
        }
        for (ended, at) in found.ended {
            if self.nodes[ended].record.size == 0 && !self.is_kept(ended) {
                self.retire_branch(ended, homes[at]);
            }
        }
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
        topic != ROOT && self.is_kept(topic)
    }

    /// The topics and lone documents of a new tree of the free documents, filed in order of time.
    fn fresh_stories(&self) -> Vec<Vec<DocId>> {
        let mut documents = self.originals();
        documents.retain(|&doc| self.is_free(doc) && !self.is_kept_topic(self.docs[doc].topic));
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
