//! The stored documents that some records may turn out to be, and the clues that lead to them.
//!
//! A clue only finds candidates. [`sameness`] decides.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::{
    Prepared, Writer,
    sameness::{self, Circumstances, EDIT_RESEMBLANCE},
};
use crate::{
    document::{DocId, Document, Time},
    error::Result,
    store::{FileId, Identity},
    vector::Reprints,
};

/// How many of the documents that a clue leads to are looked at.
pub const TRIES: usize = 32;
/// A long text and one of so many words, that share so few of their runs of words, are not worth reading.
const LONG_WORDS: u32 = 40;
const FAINT_RESEMBLANCE: f32 = 0.1;

/// What a record and a document may have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Clue {
    /// Its text, time, key, details and place.
    All,
    AllButPlace,
    TextTimeKey,
    TextTimeDetails,
    Text,
    /// A name is a key in a place, or the place of a whole file.
    NameTime,
    Name,
    /// Many runs of words.
    Wording,
}

impl Clue {
    /// The strongest first. Each is tried on all records before the next, so that none takes a
    /// document to which another has a better claim.
    pub const IN_ORDER: [Self; 8] = [
        Self::All,
        Self::AllButPlace,
        Self::TextTimeKey,
        Self::TextTimeDetails,
        Self::Text,
        Self::NameTime,
        Self::Name,
        Self::Wording,
    ];

    fn hash(self, Signs { identity, time, place }: Signs) -> u64 {
        let (text, key, details) =
            (identity.text, identity.key.unwrap_or(0), identity.details.into());
        let time = time.map_or(u64::MAX / 2, |time| time.seconds as u64);
        let signs: &[u64] = match self {
            Self::All => &[text, time, key, details, place],
            Self::AllButPlace => &[text, time, key, details],
            Self::TextTimeKey => &[text, time, key],
            Self::TextTimeDetails => &[text, time, details],
            Self::Text | Self::Wording => &[text],
            Self::NameTime => &[place, key, time],
            Self::Name => &[place, key],
        };
        signs.iter().fold(0, |hash, sign| xxh3_64_with_seed(&sign.to_le_bytes(), hash))
    }
}

#[derive(Clone, Copy)]
struct Signs {
    identity: Identity,
    time: Option<Time>,
    place: u64,
}

/// Where some records come from. The default is a program.
#[derive(Clone, Copy, Default)]
pub struct Origin {
    /// A hash of the file's path.
    pub place: u64,
    /// The file is one document.
    pub whole: bool,
    /// Its documents stay when it no longer holds them.
    pub keeps: bool,
    /// It is as it was, and only the settings by which it is read have changed.
    pub reread: bool,
}

/// A document that is to be filed.
pub struct Record {
    pub origin: Origin,
    pub prepared: Prepared,
}

impl Record {
    fn signs(&self) -> Signs {
        let Prepared { identity, time, .. } = self.prepared;
        Signs { identity, time, place: self.origin.place }
    }

    pub fn is_named(&self) -> bool {
        self.prepared.identity.key.is_some() || self.origin.whole
    }
}

/// Where a stored document stands.
#[derive(Clone, Copy, PartialEq)]
pub enum Standing {
    /// Its file is being read, and has the first claim.
    InFile,
    /// Its file is a feed that is being read. It stays there whatever other files hold.
    InFeed,
    /// Its file has gone, perhaps to another name.
    Orphan,
    /// Nothing has happened to it, so a mere likeness to it makes a reprint.
    Settled,
}

/// How some stored documents are offered.
#[derive(Clone, Copy)]
pub struct Offer {
    pub place: u64,
    pub standing: Standing,
    /// They stay in the store if no record claims them.
    pub stays: bool,
}

#[derive(Clone, Copy)]
struct Candidate {
    file: Option<FileId>,
    row: Option<u32>,
    words: u32,
    signs: Signs,
    standing: Standing,
    stays: bool,
}

/// Each can be claimed once, so two records of one file or call are never one document.
#[derive(Default)]
pub struct Pool {
    unclaimed: FxHashMap<DocId, Candidate>,
    claimed: FxHashSet<DocId>,
    /// Each is made when first needed: most records are found by the first clue.
    by_clue: FxHashMap<Clue, BTreeSet<(u64, DocId)>>,
    by_wording: Option<Reprints>,
    /// Each key that has been used in each place.
    names: FxHashSet<u64>,
    /// The texts and keys whose documents have been looked up.
    asked: FxHashSet<u64>,
    /// How many each file has.
    counts: FxHashMap<Option<FileId>, usize>,
}

impl Pool {
    pub fn offer(&mut self, writer: &mut Writer, id: DocId, offer: Offer) -> Result<()> {
        let identity = writer.batch.identity(id);
        let Some((identity, doc)) = identity.zip(writer.batch.doc(id)).filter(|_| !self.knows(id))
        else {
            return Ok(());
        };
        let Offer { place, standing, stays } = offer;
        let signs = Signs { identity, time: doc.time, place };
        for (clue, index) in &mut self.by_clue {
            index.insert((clue.hash(signs), id));
        }
        self.names.extend(identity.key.map(|_| Clue::Name.hash(signs)));
        *self.counts.entry(doc.file).or_default() += 1;
        let stays = stays || doc.kept;
        self.unclaimed.insert(
            id,
            Candidate { file: doc.file, row: doc.row, words: doc.length, signs, standing, stays },
        );
        Ok(())
    }

    /// Whether it has been offered, or claimed.
    pub fn knows(&self, id: DocId) -> bool {
        self.unclaimed.contains_key(&id) || self.claimed.contains(&id)
    }

    /// Whether the documents with this hash of a text or a key have yet to be offered. It says so once.
    pub fn lacks(&mut self, hash: u64) -> bool {
        self.asked.insert(hash)
    }

    pub fn claim(&mut self, id: DocId) {
        self.claimed.insert(id);
        if let Some(Candidate { file, signs, .. }) = self.unclaimed.remove(&id) {
            for (clue, index) in &mut self.by_clue {
                index.remove(&(clue.hash(signs), id));
            }
            self.counts.entry(file).and_modify(|count| *count -= 1);
        }
    }

    /// Notes a record's key as used in its place, and returns whether it had been.
    pub fn use_key(&mut self, record: &Record) -> bool {
        record.prepared.identity.key.is_some()
            && !self.names.insert(Clue::Name.hash(record.signs()))
    }

    /// The document that agrees with a record in everything, and to which no other has a better claim.
    pub fn certain(&mut self, record: &Record) -> Option<DocId> {
        let signs = record.signs();
        let in_place = self.sharing(Clue::All, signs).next();
        in_place.or_else(|| {
            let elsewhere = Vec::from_iter(self.sharing(Clue::AllButPlace, signs).take(TRIES));
            elsewhere.into_iter().find(|id| {
                matches!(self.unclaimed[id].standing, Standing::Orphan | Standing::Settled)
            })
        })
    }

    /// Whether any clue leads from a record to a document.
    pub fn has_leads(&mut self, writer: &mut Writer, record: &Record) -> Result<bool> {
        for clue in [Clue::Text, Clue::Name, Clue::Wording] {
            if !self.leads(writer, clue, record)?.is_empty() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// The document that a record is a version of, among those that a clue leads to.
    pub fn find(
        &mut self,
        writer: &mut Writer,
        clue: Clue,
        record: &Record,
    ) -> Result<Option<DocId>> {
        for id in self.leads(writer, clue, record)? {
            let old = self.unclaimed[&id];
            let bound = old.standing == Standing::InFeed && old.signs.place != record.origin.place;
            let exact = matches!(clue, Clue::All | Clue::AllButPlace);
            if !bound && (exact || old.is(id, writer, record)?) {
                return Ok(Some(id));
            }
        }
        Ok(None)
    }

    fn leads(&mut self, writer: &mut Writer, clue: Clue, record: &Record) -> Result<Vec<DocId>> {
        Ok(match clue {
            _ if self.unclaimed.is_empty() => Vec::new(),
            Clue::Wording => self.resembling(writer, record)?,
            Clue::Name | Clue::NameTime if !record.is_named() => Vec::new(),
            // A name that recurs most likely means its latest bearer.
            Clue::Name | Clue::NameTime => {
                self.sharing(clue, record.signs()).rev().take(TRIES).collect()
            }
            _ => self.sharing(clue, record.signs()).take(TRIES).collect(),
        })
    }

    /// In order of id.
    fn sharing(&mut self, clue: Clue, signs: Signs) -> impl DoubleEndedIterator<Item = DocId> {
        let index = self.by_clue.entry(clue).or_insert_with(|| {
            self.unclaimed.iter().map(|(id, old)| (clue.hash(old.signs), *id)).collect()
        });
        let hash = clue.hash(signs);
        index.range((hash, DocId(0))..=(hash, DocId(u32::MAX))).map(|(_, id)| *id)
    }

    /// Those in the record's own file, or in one that has gone, that share much of its wording.
    fn resembling(&mut self, writer: &mut Writer, record: &Record) -> Result<Vec<DocId>> {
        let index = match &mut self.by_wording {
            Some(index) => index,
            none => {
                let (mut index, snapshot) = (Reprints::default(), &writer.batch);
                let open = self.unclaimed.iter().filter(|(_, old)| old.may_be_reworded());
                for id in BTreeSet::from_iter(open.map(|(id, _)| *id)) {
                    index.insert(id, &snapshot.terms(id)?.fingerprint);
                }
                none.insert(index)
            }
        };
        let mut found = index.resembling(&record.prepared.fingerprint, EDIT_RESEMBLANCE);
        found.retain(|id| {
            self.unclaimed.get(id).is_some_and(|old| {
                old.standing == Standing::Orphan || old.signs.place == record.origin.place
            })
        });
        Ok(found)
    }

    pub fn has_any_of(&self, file: FileId) -> bool {
        self.counts.get(&Some(file)).is_some_and(|count| *count > 0)
    }

    /// By file, and in order of id.
    pub fn unclaimed(&self) -> BTreeMap<FileId, Vec<DocId>> {
        let mut by_file = BTreeMap::<_, Vec<_>>::new();
        for (id, file) in self.unclaimed.iter().filter_map(|(id, old)| Some((*id, old.file?))) {
            by_file.entry(file).or_default().push(id);
        }
        by_file.values_mut().for_each(|ids| ids.sort_unstable());
        by_file
    }
}

impl Candidate {
    /// Whether a record with no name in common with it may be an edit of it. One that rolled off a feed has no row.
    fn may_be_reworded(&self) -> bool {
        match self.standing {
            Standing::InFile | Standing::Orphan => true,
            Standing::InFeed => self.row.is_some(),
            Standing::Settled => false,
        }
    }

    fn is(&self, id: DocId, writer: &mut Writer, record: &Record) -> Result<bool> {
        let Record { origin, prepared } = record;
        let in_place = self.signs.place == origin.place;
        let in_file = matches!(self.standing, Standing::InFile | Standing::InFeed);
        if origin.reread && in_place && in_file && self.row == prepared.row {
            return Ok(true);
        }
        let (same_text, same_file) =
            (self.signs.identity.text == prepared.identity.text, in_place && origin.whole);
        let resemblance = match same_text {
            true => 1.0,
            false => writer.batch.terms(id)?.fingerprint.resemblance(&prepared.fingerprint),
        };
        let long = self.words >= LONG_WORDS && !prepared.is_short();
        if long && resemblance < FAINT_RESEMBLANCE && !same_file {
            return Ok(false);
        }
        let stays = self.stays || in_place && origin.keeps;
        let circumstances = Circumstances { stays, same_file, same_text, resemblance };
        let old = Document { row: self.row, ..writer.batch.text(id)?.unpack(self.signs.time)? };
        let new = Document { row: prepared.row, ..prepared.document()? };
        Ok(sameness::is_same(&old, &new, circumstances))
    }
}
