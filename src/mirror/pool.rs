//! The stored documents that the records of a pass may turn out to be.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::FxHashMap;

use crate::{
    document::{DocId, Time},
    store::{FileId, Identity},
};

/// How many documents with one text are looked at for one that will do.
const TRIES: usize = 32;

/// What a document is known by, the strongest sign first: its text, time, key and path.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Signs([u64; 4]);

/// How many of the signs must agree.
#[derive(Clone, Copy)]
pub enum Agreement {
    Text = 1,
    Time,
    Key,
    Path,
}

impl Signs {
    pub fn new(identity: Identity, time: Option<Time>, path: u64) -> Self {
        let time = time.map_or(u64::MAX / 2, |time| time.seconds as u64);
        Self([identity.text, time, identity.key.unwrap_or(0), path])
    }

    /// The path and the key, which together name a record.
    fn record(self) -> (u64, u64) {
        (self.0[3], self.0[2])
    }

    pub fn path(self) -> u64 {
        self.0[3]
    }

    pub fn has_key_of(self, other: Self) -> bool {
        self.0[2] == other.0[2]
    }

    pub fn has_key(self) -> bool {
        self.0[2] != 0
    }
}

#[derive(Clone, Copy)]
pub struct Candidate {
    pub id: DocId,
    pub file: FileId,
    pub signs: Signs,
    /// Its file has gone, so no record of that file will claim it.
    pub orphan: bool,
}

/// Each can be claimed once.
#[derive(Default)]
pub struct Pool {
    unclaimed: FxHashMap<DocId, Candidate>,
    by_signs: BTreeSet<(Signs, DocId)>,
    /// `None` where several documents share the key, which then says nothing.
    by_record: FxHashMap<(u64, u64), Option<DocId>>,
    /// How many each file has.
    counts: FxHashMap<FileId, usize>,
}

impl Pool {
    pub fn offer(&mut self, candidate: Candidate) {
        let Candidate { id, file, signs, .. } = candidate;
        self.by_signs.insert((signs, id));
        self.by_record.entry(signs.record()).and_modify(|only| *only = None).or_insert(Some(id));
        *self.counts.entry(file).or_default() += 1;
        self.unclaimed.insert(id, candidate);
    }

    pub fn get(&self, id: DocId) -> Option<Candidate> {
        self.unclaimed.get(&id).copied()
    }

    pub fn claim(&mut self, id: DocId) {
        if let Some(Candidate { file, signs, .. }) = self.unclaimed.remove(&id) {
            self.by_signs.remove(&(signs, id));
            self.counts.entry(file).and_modify(|count| *count -= 1);
        }
    }

    /// The first few that agree so far with these signs.
    pub fn agreeing(
        &self,
        Signs(signs): Signs,
        so_far: Agreement,
    ) -> impl Iterator<Item = Candidate> {
        let filled = |rest| {
            Signs(std::array::from_fn(|nth| if nth < so_far as usize { signs[nth] } else { rest }))
        };
        let found =
            self.by_signs.range((filled(0), DocId(0))..=(filled(u64::MAX), DocId(u32::MAX)));
        found.take(TRIES).map(|(_, id)| self.unclaimed[id])
    }

    /// The one that alone has this path and key.
    pub fn of_record(&self, signs: Signs) -> Option<Candidate> {
        self.get((*self.by_record.get(&signs.record())?)?)
    }

    pub fn has_any_of(&self, file: FileId) -> bool {
        self.counts.get(&file).is_some_and(|count| *count > 0)
    }

    /// By file, and in order of id.
    pub fn unclaimed(&self) -> BTreeMap<FileId, Vec<DocId>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        self.unclaimed
            .values()
            .for_each(|left| by_file.entry(left.file).or_default().push(left.id));
        by_file.values_mut().for_each(|ids| ids.sort_unstable());
        by_file
    }
}
