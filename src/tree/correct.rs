//! A person's corrections, and undoing them. Each leaves a mark that the automatic operations respect.

use serde::{Deserialize, Serialize};

use super::{Granule, Kind, Op, Operation, ROOT, Reason, Scratch, Tree};
use crate::document::{DocId, GranuleId, Id};

/// A change that a person asks for.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

    /// Takes back the correction of a log entry, and returns whether anything was left to take back.
    /// What cannot go back, because its old granule has ended, is filed afresh.
    pub fn undo(
        &mut self,
        scratch: &mut Scratch,
        seq: u64,
        operation: &Operation,
    ) -> Result<bool, String> {
        let Operation { op, granule, ref others, ref documents, ref reason } = *operation;
        // A granule or document that has gone leaves nothing to restore, and must not block earlier undos.
        let mut changed = match (reason, others.first(), documents.first()) {
            (Reason::MovedDocument { .. } | Reason::Unfolded { .. }, _, Some(&doc)) => {
                self.original(doc).is_ok()
            }
            (Reason::MovedGranule { .. }, Some(&id), _) => self.live(id).is_ok(),
            _ => self.live(granule).is_ok(),
        };
        match (reason, others.first(), documents.first()) {
            (Reason::ByHand(_, before), ..) => changed = self.put_back(scratch, before),

            (Reason::Renamed { from, .. }, ..) => {
                _ = self.edit(granule).map(|record| record.name = from.clone())
            }
            (Reason::Pinned { from, .. }, ..) => {
                _ = self.edit(granule).map(|record| record.pinned = *from)
            }
            // Format 1 logged a move with only where it came from.
            (&Reason::MovedDocument { from, was_pinned }, _, Some(&doc)) => {
                if let Ok(doc) = self.original(doc) {
                    self.return_document(scratch, doc, from, was_pinned);
                }
            }
            (&Reason::MovedGranule { from, was_pinned }, Some(&id), _) => {
                if self.edit(id).map(|record| record.pinned = was_pinned).is_ok() {
                    let to = if self.may_move(id, from).is_ok() { from } else { ROOT };
                    self.move_granule(id, to);
                }
            }
            (Reason::Merged { parent, kind, name, pinned, survivor_was_pinned }, Some(&id), _) => {
                if self.nodes.get(id).is_none()
                    && self.edit(granule).map(|record| record.pinned = *survivor_was_pinned).is_ok()
                {
                    let record = Granule {
                        parent: *parent,
                        kind: *kind,
                        name: name.clone(),
                        pinned: *pinned,
                        ..Granule::default()
                    };
                    self.unmerge(scratch, id, record, operation);
                }
            }
            // The caller folds it again, which takes its text.
            (Reason::Unfolded { .. }, ..) => {}
            _ => return Err(format!("a {op} is not a correction, and cannot be undone")),
        }
        self.log(Op::Undo, granule, others.get(..1).unwrap_or_default(), Reason::UndoneAt(op, seq));
        Ok(changed)
    }

    /// Logs that a reprint has been filed apart from its original.
    pub fn log_unfold(&mut self, doc: DocId, original: DocId) {
        let granule = self.docs[doc].place.granule;
        self.log(Op::Unfold, granule, &[], Reason::Unfolded { original }).documents.push(doc);
    }

    pub(super) fn set_name(&mut self, id: GranuleId, name: Option<String>) {
        let last = self.docs.iter().next_back().map(|(id, _)| id).unwrap_or_default();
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

    fn edit(&mut self, id: GranuleId) -> Result<&mut Granule, String> {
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
        let Granule { parent, kind, name, pinned, named_through, .. } =
            self.nodes[gone].record.clone();
        let others = [&[gone], &self.nodes[gone].children[..]].concat();
        let documents = self.held_by(gone).collect();
        self.retire(gone, kept);
        self.outdate(kept);
        let record = self.edit(kept)?;
        let survivor_was_pinned = std::mem::replace(&mut record.pinned, true);
        if record.name.is_none() {
            (record.name, record.named_through) = (name.clone(), named_through);
        }
        let reason = Reason::Merged { parent, kind, name, pinned, survivor_was_pinned };
        self.log(Op::Merge, kept, &others, reason).documents = documents;
        Ok(())
    }

    fn unmerge(
        &mut self,
        scratch: &mut Scratch,
        id: GranuleId,
        mut record: Granule,
        merge: &Operation,
    ) {
        let survivor = merge.granule;
        if self.nodes[survivor].record.name == record.name {
            self.nodes[survivor].record.name = None;
        }
        if !self.live(record.parent).is_ok_and(|parent| parent.kind.may_hold(record.kind)) {
            record.parent = ROOT;
            record.kind = if record.kind == Kind::Event { Kind::TopicEvent } else { record.kind };
        }
        self.pending.retired.retain(|(retired, _)| *retired != id);
        self.install(id, record);
        for &child in &merge.others[1..] {
            if self.may_move(child, id).is_ok() && self.is_within(child, survivor) {
                self.move_granule(child, id);
            }
        }
        for &doc in &merge.documents {
            if self.original(doc) == Ok(doc)
                && self.is_within(self.docs[doc].place.granule, survivor)
            {
                self.move_document(doc, id);
            }
        }
        self.outdate(survivor);
        if self.kind(survivor).is_topic() {
            self.refine(scratch, survivor);
        }
    }

    fn return_document(
        &mut self,
        scratch: &mut Scratch,
        doc: DocId,
        from: GranuleId,
        was_pinned: bool,
    ) {
        let followers = self.release_followers(doc, self.docs[doc].place.granule);
        let stands = self.live(from).is_ok();
        self.set_pinned(doc, was_pinned && stands);
        for doc in [doc].into_iter().chain(followers) {
            if stands {
                self.move_document(doc, from);
            } else {
                self.move_document(doc, ROOT);
                self.detach(doc);
                self.file(scratch, doc);
            }
            self.group_reprints(doc);
        }
    }

    pub(super) fn set_pinned(&mut self, doc: DocId, pinned: bool) {
        let place = &mut self.docs[doc].place;
        (place.pinned, place.follows) = (pinned, None);
        if pinned {
            self.pinned_docs.insert(doc)
        } else {
            self.pinned_docs.remove(&doc)
        };
        self.shrunk.insert(place.granule);
        self.pending.moved.push(doc);
    }

    /// Frees the documents that followed one into a granule, and returns them.
    pub(super) fn release_followers(&mut self, pinned: DocId, granule: GranuleId) -> Vec<DocId> {
        let members = self.nodes.get(granule).into_iter().flat_map(|node| &node.documents);
        let followers: Vec<DocId> =
            members.copied().filter(|&doc| self.docs[doc].place.follows == Some(pinned)).collect();
        followers.iter().for_each(|&doc| self.set_pinned(doc, false));
        followers
    }
}
