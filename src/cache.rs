//! Values by id that are loaded when first used, so that a step costs what it touches.
//!
//! A load happens behind a plain `&` and has no `Result` to return. One that fails calls [`abort`],
//! and the query or write that began it gets the error from [`catch`].

use std::{
    marker::PhantomData,
    ops::{Index, IndexMut},
    panic::{self, AssertUnwindSafe},
    sync::{
        Arc, OnceLock,
        atomic::{AtomicU32, AtomicUsize, Ordering::Relaxed},
    },
};

use crate::error::{Error, Result};

/// Ends the step that is under way with an error.
pub fn abort(error: Error) -> ! {
    panic::resume_unwind(Box::new(error))
}

/// The value of a load, which aborts the step if it failed.
pub fn loaded<T>(result: Result<T>) -> T {
    result.unwrap_or_else(|error| abort(error))
}

/// Runs a step whose loads may [`abort`].
pub fn catch<T>(step: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(step)).unwrap_or_else(|cause| match cause.downcast() {
        Ok(error) => Err(*error),
        Err(other) => panic::resume_unwind(other),
    })
}

/// Ids that are evicted together.
const LEAF: usize = 8;
const BRANCH: usize = 256;

struct Leaf<V> {
    slots: [OnceLock<Option<V>>; LEAF],
    /// The [`Cache::epoch`] in which it was last used.
    used: AtomicU32,
    /// A bit for each slot that is among a [`Table`]'s changes.
    changed: u8,
}

type Branch<V> = [OnceLock<Box<Leaf<V>>>; BRANCH];

/// A radix tree that is filled through `&`, so references to its values stay good until it is trimmed.
pub struct Cache<V> {
    branches: Vec<OnceLock<Box<Branch<V>>>>,
    leaves: AtomicUsize,
    /// How many there were when it was last weighed.
    weighed: usize,
    epoch: u32,
}

fn split(id: u32) -> (usize, usize, usize) {
    let id = id as usize;
    (id / LEAF / BRANCH, id / LEAF % BRANCH, id % LEAF)
}

impl<V> Cache<V> {
    /// For the ids up to `last`. Later ones have no value.
    pub fn new(last: u32) -> Self {
        let mut cache =
            Self { branches: Vec::new(), leaves: AtomicUsize::new(0), weighed: 0, epoch: 0 };
        cache.reach(last);
        cache
    }

    fn reach(&mut self, id: u32) {
        if self.branches.len() <= split(id).0 {
            self.branches.resize_with(split(id).0 + 1, OnceLock::new);
        }
    }

    #[inline]
    pub fn get(&self, id: u32, load: impl FnOnce() -> Option<V>) -> Option<&V> {
        let (branch, leaf, slot) = split(id);
        let branch = self.branches.get(branch)?.get_or_init(new_branch);
        let leaf = branch[leaf].get_or_init(|| self.new_leaf());
        if leaf.used.load(Relaxed) != self.epoch {
            leaf.used.store(self.epoch, Relaxed);
        }
        leaf.slots[slot].get_or_init(load).as_ref()
    }

    /// The value, if it has been loaded.
    pub fn peek(&self, id: u32) -> Option<&Option<V>> {
        let (branch, leaf, slot) = split(id);
        self.branches.get(branch)?.get()?[leaf].get()?.slots[slot].get()
    }

    fn new_leaf(&self) -> Box<Leaf<V>> {
        self.leaves.fetch_add(1, Relaxed);
        Box::new(Leaf { slots: Default::default(), used: AtomicU32::new(0), changed: 0 })
    }

    /// The leaf of an id that [`Self::get`] has been asked for.
    #[inline]
    fn leaf_mut(&mut self, id: u32) -> Option<&mut Leaf<V>> {
        let (branch, leaf, _) = split(id);
        Some(self.branches.get_mut(branch)?.get_mut()?[leaf].get_mut()?)
    }

    /// The ids that it has room for at present, loaded or not.
    pub fn capacity(&self) -> usize {
        self.leaves.load(Relaxed) * LEAF
    }

    /// Each leaf, after its first id.
    fn all_leaves(&self) -> impl Iterator<Item = (u32, &Leaf<V>)> {
        let branches = self.branches.iter().zip((0..).step_by(BRANCH * LEAF));
        branches.filter_map(|(branch, first)| Some((branch.get()?, first))).flat_map(
            |(branch, first)| {
                let leaves = branch.iter().zip((first..).step_by(LEAF));
                leaves.filter_map(|(leaf, first)| Some((first, &**leaf.get()?)))
            },
        )
    }

    /// What has been loaded.
    pub fn entries(&self) -> impl Iterator<Item = (u32, &Option<V>)> {
        let slots = self.all_leaves().flat_map(|(first, leaf)| leaf.slots.iter().zip(first..));
        slots.filter_map(|(slot, id)| Some((id, slot.get()?)))
    }

    /// A cache for the ids up to `last`, with the values of this one that are still good.
    pub fn inherited(&self, last: u32, stale: impl Fn(u32) -> bool) -> Self
    where
        V: Clone,
    {
        let heir = Self::new(last);
        for (id, value) in self.entries().filter(|(id, _)| !stale(*id)) {
            heir.get(id, || value.clone());
        }
        heir
    }

    /// Above `most` bytes, evicts the least recently used down to seven eighths of that. `heap` gives
    /// the bytes that a value points to.
    fn trim(&mut self, most: usize, heap: impl Fn(&V) -> usize) {
        self.epoch += 1;
        if *self.leaves.get_mut() <= self.weighed + self.weighed / 32 {
            return;
        }
        let weigh = |(first, leaf): (u32, &Leaf<V>)| {
            let values = leaf.slots.iter().filter_map(|slot| slot.get()?.as_ref());
            (
                leaf.used.load(Relaxed),
                first,
                size_of::<Leaf<V>>() + values.map(&heap).sum::<usize>(),
            )
        };
        let mut by_use = Vec::from_iter(self.all_leaves().map(weigh));
        let mut bytes: usize = by_use.iter().map(|leaf| leaf.2).sum();
        self.weighed = by_use.len();
        if bytes <= most {
            return;
        }
        by_use.sort_unstable();
        for (_, first, own) in by_use {
            if bytes <= most - most / 8 {
                break;
            }
            (bytes, self.weighed) = (bytes - own, self.weighed - 1);
            let (branch, leaf, _) = split(first);
            self.branches[branch].get_mut().map(|branch| branch[leaf].take());
        }
        *self.leaves.get_mut() = self.weighed;
        for branch in &mut self.branches {
            if branch.get().is_some_and(|leaves| leaves.iter().all(|leaf| leaf.get().is_none())) {
                branch.take();
            }
        }
    }
}

fn new_branch<V>() -> Box<Branch<V>> {
    Box::new(std::array::from_fn(|_| OnceLock::new()))
}

/// Where a [`Table`]'s values are stored.
pub trait Source<V>: Send + Sync {
    fn load(&self, id: u32) -> Option<V>;
}

/// Where their changes go. `None` was removed.
pub trait Sink<V> {
    fn store(&mut self, id: u32, value: Option<&V>);
}

/// A write-back cache of a stored map. With no source it is a plain map. Indexing by a missing id aborts.
pub struct Table<K, V> {
    cache: Cache<V>,
    source: Option<Arc<dyn Source<V>>>,
    /// The source has no id from this one on.
    stored: u32,
    changed: Vec<u32>,
    key: PhantomData<fn(K)>,
}

impl<K, V> Default for Table<K, V> {
    fn default() -> Self {
        Self::new(0)
    }
}

impl<K, V> Table<K, V> {
    /// For a source that has no id from `stored` on.
    pub fn new(stored: u32) -> Self {
        let cache = Cache::new(stored);
        Self { cache, source: None, stored, changed: Vec::new(), key: PhantomData }
    }

    /// Takes a source that has all that was saved. If that is everything, it evicts down to `most` bytes.
    /// `heap` gives those that a value points to.
    pub fn attach(&mut self, source: Arc<dyn Source<V>>, most: usize, heap: impl Fn(&V) -> usize) {
        self.source = Some(source);
        if self.changed.is_empty() {
            self.cache.trim(most, heap);
        }
    }
}

impl<K: Into<u32> + From<u32>, V> Table<K, V> {
    #[inline]
    pub fn get(&self, id: K) -> Option<&V> {
        let id = id.into();
        self.cache.get(id, || self.source.as_ref().filter(|_| id < self.stored)?.load(id))
    }

    /// The place of a value, which counts as changed.
    #[inline]
    pub fn entry(&mut self, id: K) -> &mut Option<V> {
        let id = id.into();
        self.cache.reach(id);
        self.get(id.into());
        let (leaf, slot) = (self.cache.leaf_mut(id).expect("it was just made"), split(id).2);
        if leaf.changed >> slot & 1 == 0 {
            leaf.changed |= 1 << slot;
            self.changed.push(id);
        }
        leaf.slots[slot].get_mut().expect("it was just loaded")
    }

    pub fn get_mut(&mut self, id: K) -> Option<&mut V> {
        let id = id.into();
        self.get(id.into())?;
        self.entry(id.into()).as_mut()
    }

    pub fn insert(&mut self, id: K, value: V) {
        *self.entry(id) = Some(value);
    }

    pub fn remove(&mut self, id: K) -> Option<V> {
        let id = id.into();
        self.get(id.into())?;
        self.entry(id.into()).take()
    }

    /// The ids that have changed since it was last saved, in no order.
    pub fn changed(&self) -> Vec<K> {
        self.changed.iter().map(|&id| id.into()).collect()
    }

    /// Hands over what has changed, in order of id.
    pub fn save(&mut self, sink: &mut impl Sink<V>) {
        radsort::sort(&mut self.changed);
        self.stored = self.changed.last().map_or(0, |last| last + 1).max(self.stored);
        for id in self.changed.drain(..) {
            let leaf = self.cache.leaf_mut(id).expect("nothing is evicted while it is changed");
            leaf.changed = 0;
            sink.store(id, leaf.slots[split(id).2].get().and_then(Option::as_ref));
        }
    }

    /// No id from this one on has been stored.
    pub fn stored(&self) -> u32 {
        self.stored
    }
}

#[cold]
fn missing<V>(id: u32) -> ! {
    let kind = std::any::type_name::<V>().rsplit(':').next().unwrap_or_default();
    let kind = kind.trim_end_matches('>').to_lowercase();
    abort(Error::Damaged(format!("its tree refers to {kind} {id}, which is missing")))
}

impl<K: Into<u32> + From<u32>, V> Index<K> for Table<K, V> {
    type Output = V;

    #[inline]
    fn index(&self, id: K) -> &V {
        let id = id.into();
        self.get(id.into()).unwrap_or_else(|| missing::<V>(id))
    }
}

impl<K: Into<u32> + From<u32>, V> IndexMut<K> for Table<K, V> {
    #[inline]
    fn index_mut(&mut self, id: K) -> &mut V {
        let id = id.into();
        self.entry(id.into()).as_mut().unwrap_or_else(|| missing::<V>(id))
    }
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeMap;

    use proptest::{collection::vec, prelude::*, test_runner::RngSeed};

    use super::*;

    impl<V: Clone + Send + Sync> Source<V> for BTreeMap<u32, V> {
        fn load(&self, id: u32) -> Option<V> {
            self.get(&id).cloned()
        }
    }

    impl<V: Clone> Sink<V> for BTreeMap<u32, V> {
        fn store(&mut self, id: u32, value: Option<&V>) {
            self.remove(&id);
            self.extend(value.map(|value| (id, value.clone())));
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 32, rng_seed: RngSeed::Fixed(1), ..Default::default() })]

        #[test]
        fn a_table_is_a_map_however_little_of_it_is_kept(
            commits in vec(vec((0..60u32, any::<Option<u8>>()), 0..30), 1..10),
        ) {
            let (mut table, mut stored) = (Table::<u32, u8>::default(), BTreeMap::new());
            let mut model = BTreeMap::new();
            for commit in commits {
                for (id, value) in commit.into_iter().map(|(id, value)| (id * id * 3, value)) {
                    prop_assert_eq!(table.remove(id), model.remove(&id));
                    value.inspect(|value| table.insert(id, *value));
                    model.extend(value.map(|value| (id, value)));
                }
                table.save(&mut stored);
                prop_assert_eq!(&stored, &model);
                table.attach(Arc::new(stored.clone()), 8 * size_of::<Leaf<u8>>(), |_| 0);
                prop_assert!(table.cache.capacity() <= 8 * LEAF);
            }
        }
    }

    #[test]
    fn a_failed_load_is_the_error_of_its_step() {
        let read = catch(|| Ok(Table::<u32, u8>::default()[7]));
        assert!(matches!(read, Err(Error::Damaged(fault)) if fault.contains("u8 7")));
    }
}
