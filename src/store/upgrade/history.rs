//! Format 2's log as today's, in which a correction lists the facts that it replaced.
//!
//! A merge did not log the survivor's name, or which documents were pinned. Those are found by
//! starting from the tree as it is, and taking back the later corrections.

use std::collections::{BTreeMap, BTreeSet};

use super::{
    format_2::Record,
    from_2::{ids, kind, place},
    log_2::{self as old, Before, Outline},
};
use crate::{
    document::{DocId, GranuleId},
    store::{Caption, Change, LogEntry, codec},
    tree::{Fact, Op, Operation, Place, Reason},
};

#[derive(Default)]
pub struct History {
    /// Compressed, so that a long log can wait in memory.
    pages: Vec<Vec<u8>>,
    /// By sequence number: the corrections, and those of them that stand.
    corrections: BTreeMap<u64, old::Operation>,
    standing: BTreeSet<u64>,
    /// The entry that each undo took back.
    undone: BTreeMap<u64, u64>,
    names: BTreeMap<GranuleId, (Option<String>, DocId)>,
    pinned: BTreeSet<DocId>,
    /// The documents that corrections name, each with its original.
    originals: BTreeMap<DocId, DocId>,
}

impl History {
    /// Takes each record of a dump, in which the log comes before the documents.
    pub fn note(&mut self, record: &Record) {
        match record {
            Record::Granule(id, granule) if granule.name.is_some() => {
                let name = (granule.name.clone(), granule.named_through.into());
                self.names.insert(GranuleId(*id), name);
            }
            Record::Log(page) => {
                self.pages.push(codec::pack(&codec::encode(page)));
                for entry in page {
                    if let old::Change::Tree(done) = &entry.change {
                        self.note_operation(entry.seq, done);
                    }
                }
            }
            Record::Document(id, card, _) => {
                let (id, now) = (DocId(*id), place(card.place));
                self.pinned.extend(now.pinned.then_some(id));
                self.originals.entry(id).and_modify(|it| *it = now.duplicate_of.unwrap_or(id));
            }
            _ => {}
        }
    }

    fn note_operation(&mut self, seq: u64, done: &old::Operation) {
        match done.reason {
            old::Reason::Undone(_) => {
                self.undone.extend(self.standing.pop_last().map(|at| (seq, at)))
            }
            old::Reason::UndoneAt(_, at) => _ = self.standing.remove(&at),
            _ if op(done.op).is_correction() => {
                self.originals.extend(done.documents.iter().map(|&id| (DocId(id), DocId(id))));
                self.corrections.insert(seq, done.clone());
                self.standing.insert(seq);
            }
            _ => {}
        }
    }

    /// The log, once the whole dump has been noted.
    pub fn pages(mut self) -> impl Iterator<Item = Vec<LogEntry>> {
        let mut corrections = BTreeMap::new();
        while let Some((seq, done)) = self.corrections.pop_last() {
            let done = self.operation(seq, done);
            if self.standing.contains(&seq) {
                self.take_back(&done);
            }
            corrections.insert(seq, done);
        }
        std::mem::take(&mut self.pages).into_iter().map(move |page| {
            let page = codec::unpack(&page).and_then(|bytes| codec::decode(&bytes).ok());
            let page: Vec<old::LogEntry> = page.expect("it was packed in memory");
            let entry = |old::LogEntry { seq, time, change, kind: was, caption }| {
                let change = match change {
                    old::Change::Added(id, to) => Change::Added(id.into(), to.into()),
                    old::Change::Updated(id, to) => Change::Updated(id.into(), to.into()),
                    old::Change::Removed(id) => Change::Removed(id.into()),
                    old::Change::Tree(done) => Change::Tree(
                        corrections.remove(&seq).unwrap_or_else(|| self.operation(seq, done)),
                    ),
                };
                let caption = caption.map(|(text, id)| Caption { text, quotes: id.map(DocId) });
                LogEntry { seq, time, change, kind: was.map(kind), caption }
            };
            page.into_iter().map(entry).collect()
        })
    }

    fn original(&self, id: DocId) -> DocId {
        self.originals.get(&id).copied().unwrap_or(id)
    }

    /// Has the names and pins be as they were before a correction.
    fn take_back(&mut self, done: &Operation) {
        if let Reason::Renamed { from, .. } = &done.reason {
            self.names.entry(done.granule).or_default().0 = from.clone();
        }
        let Reason::Replaced(_, facts) = &done.reason else { return };
        for fact in facts {
            match *fact {
                Fact::Named(id, ref name, through) => {
                    self.names.insert(id, (name.clone(), through));
                }
                Fact::Placed(id, was, _) if was.pinned => _ = self.pinned.insert(self.original(id)),
                Fact::Placed(id, ..) => _ = self.pinned.remove(&self.original(id)),
                _ => {}
            }
        }
    }

    fn operation(&self, seq: u64, done: old::Operation) -> Operation {
        let (granule, others, documents) =
            (GranuleId(done.granule), ids(done.others), ids::<DocId>(done.documents));
        let replaced = |facts| Reason::Replaced(op(done.op), facts);
        let reason = match done.reason {
            old::Reason::Alike(similarity, threshold) => Reason::Alike { similarity, threshold },
            old::Reason::Reprinted => Reason::Reprinted,
            old::Reason::Apart(parts) => Reason::Apart { parts },
            old::Reason::Events(events) => Reason::Events { events },
            old::Reason::OneEvent => Reason::OneEvent,
            old::Reason::Modularity(groups, modularity) => {
                Reason::Modularity { groups, modularity }
            }
            old::Reason::BetterFit(moved) => Reason::BetterFit { moved },
            old::Reason::TooSmall(size) => Reason::TooSmall { size },
            old::Reason::OnlyChild => Reason::OnlyChild,
            old::Reason::Narrow(topics) => Reason::Narrow { topics },
            old::Reason::Resized(from, to) => Reason::Resized { from, to },
            old::Reason::Rebuilt => Reason::Rebuilt,
            old::Reason::Renamed(from, to) => Reason::Renamed { from, to },
            old::Reason::Pinned(from, to) => Reason::Pinned { from, to },
            old::Reason::Unfolded(original) => Reason::Unfolded { original: original.into() },
            old::Reason::Parted => Reason::Parted,
            old::Reason::UndoneAt(undone, at) => Reason::UndoneAt(op(undone), at),
            old::Reason::Undone(undone) => {
                Reason::UndoneAt(op(undone), self.undone.get(&seq).copied().unwrap_or(0))
            }
            old::Reason::MovedDocument(from, pinned) => {
                replaced(documents.iter().map(|&id| placed(id, from.into(), pinned)).collect())
            }
            old::Reason::MovedGranule(from, pinned) => {
                let facts = |&id| [Fact::Under(id, from.into()), Fact::Pinned(id, pinned)];
                replaced(others.iter().take(1).flat_map(facts).collect())
            }
            old::Reason::Merged(was, pinned) => {
                replaced(self.before_merge((granule, pinned), was, &others, &documents))
            }
            old::Reason::ByHand(_, before) => replaced(facts(before)),
        };
        Operation { op: op(done.op), granule, others, documents, reason }
    }

    fn before_merge(
        &self,
        (survivor, was_pinned): (GranuleId, bool),
        was: Outline,
        others: &[GranuleId],
        documents: &[DocId],
    ) -> Vec<Fact> {
        let Some((&gone, children)) = others.split_first() else { return Vec::new() };
        let (name, through) = self.names.get(&survivor).cloned().unwrap_or_default();
        let inherited = name.is_some() && name == was.name;
        let mut facts = vec![
            Fact::Lived(gone, was.parent.into(), kind(was.kind)),
            Fact::Named(gone, was.name, through),
            Fact::Pinned(gone, was.pinned),
            Fact::Pinned(survivor, was_pinned),
        ];
        facts.extend(inherited.then_some(Fact::Named(survivor, None, through)));
        facts.extend(children.iter().map(|&child| Fact::Under(child, gone)));
        let is_pinned = |id| self.pinned.contains(&self.original(id));
        facts.extend(documents.iter().map(|&id| placed(id, gone, is_pinned(id))));
        facts
    }
}

fn placed(id: DocId, granule: GranuleId, pinned: bool) -> Fact {
    Fact::Placed(id, Place { granule, pinned, ..Place::default() }, GranuleId::ROOT)
}

fn facts(Before { granules, places, made }: Before) -> Vec<Fact> {
    let granules = granules.into_iter().flat_map(|(id, was)| {
        let (id, parent) = (GranuleId(id), GranuleId(was.parent));
        [
            Fact::Lived(id, parent, kind(was.kind)),
            Fact::Under(id, parent),
            Fact::Pinned(id, was.pinned),
        ]
    });
    let places =
        places.into_iter().map(|(id, was)| Fact::Placed(id.into(), place(was), GranuleId::ROOT));
    granules.chain(places).chain(ids(made).into_iter().map(Fact::Made)).collect()
}

fn op(old: old::Op) -> Op {
    match old {
        old::Op::Create => Op::Create,
        old::Op::Generalize => Op::Generalize,
        old::Op::Prune => Op::Prune,
        old::Op::Refine => Op::Refine,
        old::Op::Split => Op::Split,
        old::Op::Refile => Op::Refile,
        old::Op::Reweigh => Op::Reweigh,
        old::Op::Rebuild => Op::Rebuild,
        old::Op::Rename => Op::Rename,
        old::Op::Move => Op::Move,
        old::Op::Merge => Op::Merge,
        old::Op::Pin => Op::Pin,
        old::Op::Undo => Op::Undo,
        old::Op::Unfold => Op::Unfold,
        old::Op::New => Op::New,
        old::Op::Part => Op::Part,
    }
}
