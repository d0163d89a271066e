//! Reading several runs as one, in which a key's newest entry counts.

use std::{ops::RangeInclusive, sync::Arc};

use super::run::{Cursor, END, Run};
use crate::{error::Result, store::sled::reader::Reader};

/// Stands at one of a table's entries within a range of keys, and moves only forwards.
pub struct Scan<'a> {
    /// The oldest run first.
    cursors: Vec<Cursor<'a>>,
    /// The one whose entry it stands at, and the least key of the others.
    lead: usize,
    rival: u64,
    last: u64,
    with_deletions: bool,
}

impl<'a> Scan<'a> {
    /// Only a merge wants to see deletions.
    pub(super) fn new(
        runs: impl IntoIterator<Item = &'a Arc<Run>>,
        reader: &'a Reader,
        keys: RangeInclusive<u64>,
        with_deletions: bool,
    ) -> Result<Self> {
        let (first, last) = (*keys.start(), (END - 1).min(*keys.end()));
        let runs =
            runs.into_iter().filter(|run| run.record.first <= last && first <= run.record.last);
        let cursors = runs.map(|run| Cursor::new(run, reader, first)).collect::<Result<_>>()?;
        let mut scan = Self { cursors, lead: 0, rival: 0, last, with_deletions };
        scan.settle().map(|()| scan)
    }

    /// `None` past the end of the range.
    #[inline]
    pub fn key(&self) -> Option<u64> {
        self.cursors.get(self.lead).map(|lead| lead.key)
    }

    /// That of [`Self::key`]; empty past the end.
    #[inline]
    pub fn value(&self) -> &[u8] {
        self.entry().unwrap_or_default()
    }

    #[inline]
    pub(super) fn entry(&self) -> Option<&[u8]> {
        self.cursors.get(self.lead)?.value()
    }

    #[inline]
    pub fn advance(&mut self) -> Result<()> {
        let Some(lead) = self.cursors.get_mut(self.lead) else { return Ok(()) };
        lead.advance()?;
        // Runs mostly hold stretches of keys, so the lead seldom changes.
        if lead.key < self.rival && lead.value().is_some() { Ok(()) } else { self.settle() }
    }

    /// Moves on to the first entry with this key or a later one.
    pub fn seek(&mut self, key: u64) -> Result<()> {
        if self.key().is_some_and(|now| now < key) {
            self.cursors.iter_mut().try_for_each(|cursor| cursor.seek(key))?;
            self.settle()?;
        }
        Ok(())
    }

    /// Gives the lead to the newest cursor at the least key, and moves the older ones past that.
    fn settle(&mut self) -> Result<()> {
        loop {
            let last = self.last;
            self.cursors.retain(|cursor| cursor.key <= last);
            let keys = self.cursors.iter().map(|cursor| cursor.key).enumerate();
            let Some((lead, key)) = keys.rev().min_by_key(|(_, key)| *key) else { return Ok(()) };
            (self.lead, self.rival) = (lead, last + 1);
            for (_, other) in self.cursors.iter_mut().enumerate().filter(|(nth, _)| *nth != lead) {
                if other.key == key {
                    other.advance()?;
                }
                self.rival = self.rival.min(other.key);
            }
            if self.with_deletions || self.entry().is_some() {
                return Ok(());
            }
            self.cursors[lead].advance()?;
        }
    }

    pub fn for_each(mut self, mut visit: impl FnMut(u64, &[u8]) -> Result<()>) -> Result<()> {
        while let Some(key) = self.key() {
            visit(key, self.value())?;
            self.advance()?;
        }
        Ok(())
    }

    /// The keys alone. Nothing follows an error.
    pub fn keys(mut self) -> impl Iterator<Item = Result<u64>> + 'a {
        std::iter::from_fn(move || {
            let key = self.key()?;
            Some(self.advance().map(|()| key).inspect_err(|_| self.cursors.clear()))
        })
    }
}
