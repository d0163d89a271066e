//! A person's corrections. Each leaves a mark that the automatic operations respect.

use super::{Granule, Kind, Op, ROOT, Reason, Scratch, Tree, structure::Group};
use crate::document::{DocId, GranuleId, Id};

/// A change that a person asks for.
#[derive(Clone, Debug, PartialEq)]
pub enum Correction {
    /// Names a granule. A blank name takes the name away.
    Rename(GranuleId, String),
    /// Moves documents with their reprints, and granules, which it pins. Later documents like a moved one follow.
    Move(Vec<Id>, GranuleId),
    /// Makes a named story of documents and events.
    NewStory(String, Vec<Id>),
    /// Makes a named theme of examples, inside another.
    NewTheme(String, Vec<Id>, GranuleId),
    /// Parts a story where it is weakest.
    Split(GranuleId),
    /// Makes two granules one, and pins it. The larger keeps its id.
    Merge(GranuleId, GranuleId),
    /// Pins or unpins a granule.
    Pin(GranuleId, bool),
}

impl Tree {
    /// Applies a correction, or says why it makes no sense and changes nothing.
    pub fn correct(&mut self, scratch: &mut Scratch, correction: Correction) -> Result<(), String> {
        match correction {
            Correction::Rename(id, name) => {
                let to = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
                let from = self.edit(id)?.name.take();
                self.set_name(id, to.clone());
                self.log(Op::Rename, id, &[], Reason::Renamed { from, to });
            }
            Correction::Pin(id, to) => {
                let from = std::mem::replace(&mut self.edit(id)?.pinned, to);
                self.log(Op::Pin, id, &[], Reason::Pinned { from, to });
            }
            Correction::Move(ids, to) => self.move_all(&ids, to)?,
            Correction::NewStory(name, ids) => self.new_story(name, &ids)?,
            Correction::NewTheme(name, ids, within) => {
                self.new_theme(scratch, name, &ids, within)?
            }
            Correction::Split(topic) => self.part(scratch, topic)?,
            Correction::Merge(a, b) => self.merge(a, b)?,
        }
        Ok(())
    }

    /// Logs that a reprint has been filed apart from its original.
    pub fn log_unfold(&mut self, doc: DocId, original: DocId) {
        let granule = self.docs[doc].place.granule;
        self.log(Op::Unfold, granule, &[], Reason::Unfolded { original }).documents.push(doc);
    }

    pub(super) fn set_name(&mut self, id: GranuleId, name: Option<String>) {
        let last = self.state.last_document;
        let record = &mut self.nodes[id].record;
        (record.name, record.named_through) = (name, last);
    }

    /// How well some of a granule's documents deserve its id: by those that were named, and then by size.
    pub(super) fn claim_to_id(&self, id: GranuleId, documents: &[DocId]) -> (usize, usize) {
        let Granule { name, named_through, .. } = &self.nodes[id].record;
        (
            documents.iter().filter(|doc| name.is_some() && *doc <= named_through).count(),
            documents.len(),
        )
    }

    pub(super) fn live(&self, id: GranuleId) -> Result<&Granule, String> {
        self.granule(id).ok_or_else(|| format!("there is no granule {id}"))
    }

    pub(super) fn edit(&mut self, id: GranuleId) -> Result<&mut Granule, String> {
        self.below_root(id)?;
        self.touch(id);
        self.shrunk.extend([id, self.parent(id)]);
        Ok(&mut self.nodes[id].record)
    }

    pub(super) fn below_root(&self, id: GranuleId) -> Result<&Granule, String> {
        if id == ROOT {
            Err("the root cannot be renamed, moved, merged or pinned".to_owned())
        } else {
            self.live(id)
        }
    }

    pub(super) fn original(&self, doc: DocId) -> Result<DocId, String> {
        let found = self.docs.get(doc).ok_or_else(|| format!("there is no document {doc}"))?;
        Ok(found.place.duplicate_of.unwrap_or(doc))
    }

    pub(super) fn may_move(&self, id: GranuleId, to: GranuleId) -> Result<(), String> {
        let (kind, target) = (self.below_root(id)?.kind, self.live(to)?.kind);
        match (kind, target) {
            _ if self.is_within(to, id) => {
                Err(format!("{id} cannot go inside itself: that would make a cycle"))
            }
            (_, Kind::Theme) => Ok(()),
            (Kind::Theme, _) => {
                Err(format!("{id} is a theme, and can only go under a theme, which {to} is not"))
            }
            (_, Kind::Event) => {
                Err(format!("{to} is an event, which holds only documents: merge them instead"))
            }
            (Kind::Topic, _) => Err(format!(
                "{id} is a topic of several events, and cannot go under a topic: merge them instead"
            )),
            _ => Ok(()),
        }
    }

    fn merge(&mut self, a: GranuleId, b: GranuleId) -> Result<(), String> {
        let (first, second) = (self.below_root(a)?, self.below_root(b)?);
        if self.is_within(a, b) || self.is_within(b, a) {
            return Err(format!("{a} and {b} cannot be merged: one is, or is inside, the other"));
        }
        if (first.kind == Kind::Theme) != (second.kind == Kind::Theme) {
            return Err(format!(
                "only one of {a} and {b} is a theme: move the other into it instead"
            ));
        }
        // An event cannot take in the events of a topic.
        let fits =
            |kept: &Granule, gone: &Granule| (kept.kind, gone.kind) != (Kind::Event, Kind::Topic);
        let keep_first = fits(first, second) && (first.size >= second.size || !fits(second, first));
        let (kept, gone) = if keep_first { (a, b) } else { (b, a) };
        let others = [&[gone], &self.nodes[gone].children[..]].concat();
        let documents = self.held_by(gone).collect();
        let entry = self.recorded(Op::Merge, (&[gone, kept].map(Group::Granule), &[]), |tree| {
            let Granule { name, named_through, .. } = tree.nodes[gone].record.clone();
            tree.retire(gone, kept);
            tree.outdate(kept);
            let record = &mut tree.nodes[kept].record;
            record.pinned = true;
            if record.name.is_none() {
                (record.name, record.named_through) = (name, named_through);
            }
            kept
        });
        (entry.others, entry.documents) = (others, documents);
        Ok(())
    }

    pub(super) fn set_pinned(&mut self, doc: DocId, pinned: bool) {
        let place = &mut self.docs[doc].place;
        (place.pinned, place.follows) = (pinned, None);
        if pinned {
            self.state.pinned.insert(doc)
        } else {
            self.state.pinned.remove(&doc)
        };
        self.shrunk.insert(place.granule);
    }

    /// The documents that followed one into a granule.
    pub(super) fn followers(&self, pinned: DocId, granule: GranuleId) -> Vec<DocId> {
        let members = self.nodes.get(granule).into_iter().flat_map(|node| &node.documents);
        members.copied().filter(|&doc| self.docs[doc].place.follows == Some(pinned)).collect()
    }

    /// Frees them, and returns them.
    pub(super) fn release_followers(&mut self, pinned: DocId, granule: GranuleId) -> Vec<DocId> {
        let followers = self.followers(pinned, granule);
        followers.iter().for_each(|&doc| self.set_pinned(doc, false));
        followers
    }
}
