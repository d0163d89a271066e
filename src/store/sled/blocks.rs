//! Tables of many small records, kept in blocks of neighbouring ids.
//!
//! For each key written, sled copies a page in memory, and in time on disk. A block goes under its
//! last id, so the first key at or after an id holds it.

use std::{collections::BTreeMap, marker::PhantomData};

use serde::{Serialize, de::DeserializeOwned};

use super::{
    kv::{PART, Writes, damaged},
    reader::Reader,
};
use crate::{
    error::Result,
    store::{codec, keys::Table},
    vector::varint,
};

/// The bytes within which a block stays, unless it is a single record.
const BLOCK: usize = PART - 384;
/// Damage to a block loses all its records.
const MOST_RECORDS: usize = 96;

pub struct Blocked<V> {
    pub table: Table<()>,
    value: PhantomData<fn() -> V>,
}

/// Changes to one such table. `None` deletes.
pub struct Edits<V> {
    records: BTreeMap<u32, Option<Vec<u8>>>,
    bytes: usize,
    value: PhantomData<fn() -> V>,
}

impl<V> Default for Edits<V> {
    fn default() -> Self {
        Self { records: BTreeMap::new(), bytes: 0, value: PhantomData }
    }
}

impl<V: Serialize> Edits<V> {
    pub fn set(&mut self, id: u32, value: Option<&V>) {
        let bytes = value.map(codec::encode);
        self.bytes += 1 + bytes.as_ref().map_or(0, Vec::len);
        self.records.insert(id, bytes);
    }

    /// Roughly; 0 only if there is no change.
    pub fn bytes(&self) -> usize {
        self.bytes
    }
}

impl<V> Blocked<V> {
    pub const fn new(tag: u8, name: &'static str) -> Self {
        Self { table: Table::new(tag, name), value: PhantomData }
    }
}

impl<V: DeserializeOwned> Blocked<V> {
    pub fn get(&'static self, kv: &Reader, id: u32) -> Result<Option<V>> {
        let Some((key, block)) = kv.first(&self.table, id.into())? else { return Ok(None) };
        let found =
            self.records(key, &block).find(|record| !matches!(record, Ok((at, _)) if *at < id));
        let found = found.transpose()?.filter(|record| record.0 == id);
        found.map(|(_, bytes)| self.decode(id, bytes)).transpose()
    }

    /// A record as some edits leave it.
    pub fn get_after(&'static self, kv: &Reader, edits: &Edits<V>, id: u32) -> Result<Option<V>> {
        match edits.records.get(&id) {
            Some(bytes) => bytes.as_ref().map(|bytes| self.decode(id, bytes)).transpose(),
            None => self.get(kv, id),
        }
    }

    /// A record that other records say exists.
    pub fn need(&'static self, kv: &Reader, id: u32) -> Result<V> {
        self.need_after(kv, &Edits::default(), id)
    }

    pub fn need_after(&'static self, kv: &Reader, edits: &Edits<V>, id: u32) -> Result<V> {
        self.get_after(kv, edits, id)?
            .ok_or_else(|| damaged(self.table.name, id.into(), "is missing"))
    }

    /// As [`Reader::for_each`].
    pub fn for_each(
        &'static self,
        kv: &Reader,
        mut visit: impl FnMut(u32, V) -> Result<()>,
    ) -> Result<()> {
        kv.for_each_bytes(&self.table, |key, block| self.visit(key, block, &mut visit))
    }

    /// As [`Reader::scavenge`].
    pub fn scavenge(
        &'static self,
        kv: &Reader,
        mut visit: impl FnMut(u32, V) -> Result<()>,
    ) -> Result<bool> {
        kv.scavenge_bytes(&self.table, |key, block| {
            self.visit(key, block, &mut visit).map(|()| true)
        })
    }

    /// Writes afresh each block that the edits touch. No other write may come before these land.
    pub fn apply(&'static self, kv: &Reader, edits: Edits<V>, writes: &mut Writes) -> Result<()> {
        let mut edits = edits.records.into_iter().peekable();
        while let Some(&(first, _)) = edits.peek() {
            let (mut records, mut end) = (BTreeMap::new(), u64::MAX);
            if let Some((key, block)) = kv.first(&self.table, first.into())? {
                for record in self.records(key, &block) {
                    record.map(|(id, bytes)| records.insert(id, Some(bytes.to_vec())))?;
                }
                writes.delete(&self.table, key);
                end = key;
            }
            records.extend(std::iter::from_fn(|| edits.next_if(|edit| u64::from(edit.0) <= end)));
            let mut records =
                records.into_iter().filter_map(|(id, bytes)| Some((id, bytes?))).peekable();
            let (mut block, mut count) = (Vec::new(), 0);
            while let Some((id, bytes)) = records.next() {
                varint::write(&mut block, id, false);
                varint::write(&mut block, bytes.len() as u32, false);
                block.extend_from_slice(&bytes);
                count += 1;
                if count == MOST_RECORDS
                    || records.peek().is_none_or(|next| block.len() + next.1.len() > BLOCK)
                {
                    writes.put_bytes(&self.table, id, &block);
                    block.clear();
                    count = 0;
                }
            }
        }
        Ok(())
    }

    fn visit(
        &self,
        key: u64,
        block: &[u8],
        visit: &mut impl FnMut(u32, V) -> Result<()>,
    ) -> Result<()> {
        self.records(key, block).try_for_each(|record| {
            record.and_then(|(id, bytes)| visit(id, self.decode(id, bytes)?))
        })
    }

    /// Each is its id and its length, as varints, and then its bytes.
    fn records<'a>(
        &self,
        key: u64,
        mut block: &'a [u8],
    ) -> impl Iterator<Item = Result<(u32, &'a [u8])>> {
        let read = |block: &mut &'a [u8]| {
            let (id, length) = (varint::read(block)?.0, varint::read(block)?.0);
            Some((id, block.split_off(..length as usize)?))
        };
        let cut_short = move || damaged(self.table.name, key, "is cut short");
        std::iter::from_fn(move || {
            (!block.is_empty()).then(|| read(&mut block).ok_or_else(cut_short))
        })
    }

    fn decode(&self, id: u32, bytes: &[u8]) -> Result<V> {
        codec::decode(bytes)
            .map_err(|why| damaged(self.table.name, id.into(), &format!("cannot be read ({why})")))
    }
}

#[cfg(test)]
mod tests {
    use proptest::{collection::vec, option, prelude::*, test_runner::RngSeed};

    use super::{super::kv::Kv, *};

    const TABLE: &Blocked<Vec<u8>> = &Blocked::new(1, "test");

    proptest! {
        #![proptest_config(ProptestConfig { cases: 24, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_is_a_map(commits in vec(vec((0..60u32, option::of(prop_oneof![0..14_000usize, 64_000..140_000usize])), 0..30), 1..8)) {
            let dir = tempfile::tempdir().unwrap();
            let (kv, mut model) = (Kv::open(dir.path(), 0).unwrap(), BTreeMap::new());
            for commit in commits {
                let (mut edits, mut writes) = (Edits::default(), Writes::default());
                for (id, length) in commit {
                    let value = length.map(|length| vec![id as u8; length]);
                    edits.set(id, value.as_ref());
                    model.remove(&id);
                    model.extend(value.map(|value| (id, value)));
                }
                TABLE.apply(&kv.reader(), edits, &mut writes).unwrap();
                kv.write(&writes).unwrap();
                for id in 0..61 {
                    prop_assert_eq!(TABLE.get(&kv.reader(), id).unwrap(), model.get(&id).cloned());
                }
            }
            let mut all = Vec::new();
            TABLE.for_each(&kv.reader(), |id, value| { all.push((id, value)); Ok(()) }).unwrap();
            prop_assert_eq!(all, Vec::from_iter(model));
        }
    }
}
