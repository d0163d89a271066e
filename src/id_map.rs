//! A map from ids that count up and are never reused.

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
};

const PAGE: usize = 16;

/// A two-level page table. It is nearly as quick as an array, and frees each page whose ids have all
/// gone, so its size follows the live ids and not the highest. Indexing by a missing id panics.
#[derive(Clone)]
pub struct IdMap<K, V> {
    pages: Vec<Option<Box<[Option<V>; PAGE]>>>,
    len: usize,
    key: PhantomData<K>,
}

impl<K, V> Default for IdMap<K, V> {
    fn default() -> Self {
        Self { pages: Vec::new(), len: 0, key: PhantomData }
    }
}

fn split(id: impl Into<u32>) -> (usize, usize) {
    let id = id.into() as usize;
    (id / PAGE, id % PAGE)
}

impl<K: Into<u32> + From<u32>, V> IdMap<K, V> {
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn get(&self, id: K) -> Option<&V> {
        let (page, slot) = split(id);
        self.pages.get(page)?.as_ref()?[slot].as_ref()
    }

    #[inline]
    pub fn get_mut(&mut self, id: K) -> Option<&mut V> {
        let (page, slot) = split(id);
        self.pages.get_mut(page)?.as_mut()?[slot].as_mut()
    }

    pub fn insert(&mut self, id: K, value: V) -> Option<V> {
        let (page, slot) = split(id);
        if self.pages.len() <= page {
            self.pages.resize_with(page + 1, || None);
        }
        let old = self.pages[page].get_or_insert_default()[slot].replace(value);
        self.len += usize::from(old.is_none());
        old
    }

    pub fn remove(&mut self, id: K) -> Option<V> {
        let (page, slot) = split(id);
        let page = self.pages.get_mut(page)?;
        let old = page.as_mut()?[slot].take()?;
        page.take_if(|page| page.iter().all(Option::is_none));
        self.len -= 1;
        Some(old)
    }

    /// Inserts or, for `None`, removes.
    pub fn set(&mut self, id: K, value: Option<V>) -> Option<V> {
        match value {
            Some(value) => self.insert(id, value),
            None => self.remove(id),
        }
    }

    /// In order of id.
    pub fn iter(&self) -> impl DoubleEndedIterator<Item = (K, &V)> {
        let pages = self.pages.iter().enumerate();
        pages.filter_map(|(nth, page)| Some((nth * PAGE, page.as_ref()?))).flat_map(
            |(first, page)| {
                let slots = page.iter().enumerate();
                slots.filter_map(move |(slot, value)| {
                    Some((K::from((first + slot) as u32), value.as_ref()?))
                })
            },
        )
    }

    pub fn ids(&self) -> Vec<K> {
        self.iter().map(|(id, _)| id).collect()
    }
}

impl<K: Into<u32> + From<u32>, V> Index<K> for IdMap<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        self.get(id).expect("a live id")
    }
}

impl<K: Into<u32> + From<u32>, V> IndexMut<K> for IdMap<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        self.get_mut(id).expect("a live id")
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use itertools::Itertools;
    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn it_is_a_sorted_map_with_no_empty_page(steps in vec((0..90u32, any::<Option<u8>>()), 0..200)) {
            let (mut map, mut model) = (IdMap::default(), BTreeMap::new());
            for (id, value) in steps {
                prop_assert_eq!(map.set(id, value), model.remove(&id));
                model.extend(value.map(|value| (id, value)));
            }
            prop_assert!(map.iter().eq(model.iter().map(|(id, value)| (*id, value))));
            prop_assert_eq!(map.len(), model.len());
            let used = model.keys().map(|id| split(*id).0).dedup().count();
            prop_assert_eq!(map.pages.iter().flatten().count(), used);
        }
    }
}
