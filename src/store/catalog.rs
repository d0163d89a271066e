//! A snapshot's documents and granules, which are loaded when first asked for. Later snapshots share
//! those that have not changed. A load that fails [aborts](crate::cache::abort) the query.

use std::sync::Arc;

use itertools::{Either, Itertools};

use super::{
    Snapshot,
    keys::{DOCS, DOCS_A_PAGE, GRANULES, REPRINTS, TIMES, pair},
    records::{DocMeta, Docs, Ids, Meta, NodeRecord},
    runs,
    sled::kv::damaged,
};
use crate::{
    cache::{Cache, loaded},
    document::{DocId, GranuleId},
    error::Result,
    tree::{self, Granule, Kind, Node},
};

/// What stays in memory between queries: about 50 MB of documents, 60 MB of their columns, and
/// 30 MB of granules.
const KEPT_PAGES: usize = 4 << 10;
const KEPT_COLUMNS: usize = 40 << 10;
const KEPT_GRANULES: usize = 1 << 17;
/// The pages that the writer may load for one document of each.
const SCATTERED_PAGES: usize = 1 << 10;
/// No tree is this deep. The bound keeps a cycle, which `check` would report, from hanging a query.
const DEEPEST: usize = 1000;
const HOUR: i64 = 3600;

pub(super) struct Catalog {
    pages: Cache<Arc<Docs>>,
    columns: Cache<Arc<Columns>>,
    nodes: Cache<Arc<Node>>,
}

/// What a search asks of every hit, for a page of documents. It is an eighth of their metadata.
struct Columns {
    lengths: [u32; DOCS_A_PAGE as usize],
    seconds: [i64; DOCS_A_PAGE as usize],
    /// Each reprint, with its original.
    reprints: Vec<(u8, DocId)>,
    /// A bit for each of those.
    is_reprint: u128,
}

/// Stands for no time among [`Columns::seconds`].
const UNDATED: i64 = i64::MIN;

impl Columns {
    fn new(docs: &Docs) -> Self {
        let reprint = |(at, doc): (u8, &Option<DocMeta>)| Some((at, (*doc)?.place.duplicate_of?));
        let reprints = Vec::from_iter((0..).zip(docs).filter_map(reprint));
        Self {
            lengths: std::array::from_fn(|at| docs[at].map_or(0, |doc| doc.length)),
            seconds: std::array::from_fn(|at| {
                docs[at].and_then(|doc| doc.seconds()).unwrap_or(UNDATED)
            }),
            is_reprint: reprints.iter().map(|(at, _)| 1 << at).sum(),
            reprints,
        }
    }
}

impl Catalog {
    pub fn new(meta: &Meta) -> Self {
        let (last, nodes) = (meta.last_document / DOCS_A_PAGE, Cache::new(meta.tree.last_id));
        Self { pages: Cache::new(last), columns: Cache::new(last), nodes }
    }

    pub fn is_full(&self) -> bool {
        self.pages.capacity() > KEPT_PAGES
            || self.columns.capacity() > KEPT_COLUMNS
            || self.nodes.capacity() > KEPT_GRANULES
    }

    /// That of the next commit, which changes these pages and granules, each in order.
    pub fn after(&self, meta: &Meta, pages: &[u32], granules: &[u32]) -> Self {
        if self.is_full() {
            return Self::new(meta);
        }
        let last = meta.last_document / DOCS_A_PAGE;
        Self {
            pages: self.pages.inherited(last, |page| pages.binary_search(&page).is_ok()),
            columns: self.columns.inherited(last, |page| pages.binary_search(&page).is_ok()),
            nodes: self
                .nodes
                .inherited(meta.tree.last_id, |id| granules.binary_search(&id).is_ok()),
        }
    }
}

/// A document's key in the table of times, where the newest come first and the undated last.
pub(super) fn time_key(seconds: Option<i64>, id: DocId) -> u64 {
    let hours = seconds.map(|seconds| seconds.div_euclid(HOUR).clamp(-1 << 30, 1 << 30));
    pair(hours.map_or(u32::MAX - 1, |hours| ((1 << 30) - hours) as u32), !id.0)
}

impl Snapshot {
    pub(super) fn read_page(&self, page: u32) -> Result<Option<Docs>> {
        let docs = self.reader.get(DOCS, page)?.map(|stored| stored.docs());
        docs.map(|docs| docs.ok_or_else(|| damaged(DOCS.name, page.into(), "is cut short")))
            .transpose()
    }

    /// Whether the documents and granules in memory are the stored ones.
    pub(super) fn cache_is_true(&self) -> Result<bool> {
        for (page, docs) in self.catalog.pages.entries() {
            if docs.as_deref() != self.read_page(page)?.as_ref() {
                return Ok(false);
            }
        }
        Ok(self.catalog.nodes.entries().all(|(id, node)| {
            node.as_ref().map(|it| &it.record) == self.read_node(id).map(|it| it.record).as_ref()
        }))
    }

    #[inline]
    pub(super) fn page(&self, page: u32) -> Option<&Docs> {
        self.catalog
            .pages
            .get(page, || loaded(self.read_page(page)).map(Arc::new))
            .map(|docs| &**docs)
    }

    #[inline]
    pub fn doc(&self, id: DocId) -> Option<&DocMeta> {
        self.page(id.0 / DOCS_A_PAGE)?[(id.0 % DOCS_A_PAGE) as usize].as_ref()
    }

    /// The document that it is a reprint of.
    #[inline]
    pub fn original(&self, id: DocId) -> Option<DocId> {
        let (columns, at) = self.columns(id).filter(|(it, at)| it.is_reprint >> at & 1 == 1)?;
        columns.reprints.iter().find(|(own, _)| usize::from(*own) == at).map(|it| it.1)
    }

    #[inline]
    fn columns(&self, id: DocId) -> Option<(&Columns, usize)> {
        let page = id.0 / DOCS_A_PAGE;
        let load = || loaded(self.read_page(page)).map(|docs| Arc::new(Columns::new(&docs)));
        Some((self.catalog.columns.get(page, load)?, (id.0 % DOCS_A_PAGE) as usize))
    }

    /// A document's number of words.
    #[inline]
    pub fn length(&self, id: DocId) -> u32 {
        self.columns(id).map_or(0, |(columns, at)| columns.lengths[at])
    }

    /// When it was published.
    #[inline]
    pub fn seconds(&self, id: DocId) -> Option<i64> {
        self.columns(id).map(|(columns, at)| columns.seconds[at]).filter(|time| *time != UNDATED)
    }

    /// Its metadata, for one that keeps that itself. Its page is kept only while there are few.
    pub(super) fn read_doc(&self, id: DocId) -> Option<DocMeta> {
        let (pages, page) = (&self.catalog.pages, id.0 / DOCS_A_PAGE);
        match pages.capacity() < SCATTERED_PAGES || pages.peek(page).is_some() {
            true => self.doc(id).copied(),
            false => loaded(self.read_page(page))?[(id.0 % DOCS_A_PAGE) as usize],
        }
    }

    /// Some documents with their metadata, leaving out those that have gone.
    pub fn with_meta(
        &self,
        ids: impl IntoIterator<Item = DocId>,
    ) -> impl Iterator<Item = (DocId, &DocMeta)> {
        ids.into_iter().filter_map(|id| Some((id, self.doc(id)?)))
    }

    fn docs_of(&self, page: u32) -> impl DoubleEndedIterator<Item = (DocId, &DocMeta)> {
        let docs = self.page(page).map_or(&[][..], Vec::as_slice).iter().enumerate();
        docs.filter_map(move |(nth, doc)| {
            Some((DocId(page * DOCS_A_PAGE + nth as u32), doc.as_ref()?))
        })
    }

    /// Every document, in order of id.
    pub fn docs(&self) -> impl Iterator<Item = (DocId, &DocMeta)> {
        self.docs_from(DocId(0))
    }

    /// The same from one on.
    pub fn docs_from(&self, first: DocId) -> impl Iterator<Item = (DocId, &DocMeta)> {
        let next = move |from: u32| match self.page(from) {
            Some(_) => Some(from),
            None => loaded(self.reader.first(DOCS, from.into())).map(|(page, _)| page as u32),
        };
        let pages = std::iter::successors(next(first.0 / DOCS_A_PAGE), move |page| next(page + 1));
        pages.flat_map(|page| self.docs_of(page)).skip_while(move |(id, _)| *id < first)
    }

    /// Every document, the last to arrive first.
    pub fn docs_backwards(&self) -> impl Iterator<Item = (DocId, &DocMeta)> {
        let at_most = move |most: u64| loaded(self.reader.last_number(DOCS, most));
        let pages =
            std::iter::successors(at_most(u64::MAX), move |page| at_most(page.checked_sub(1)?));
        pages.flat_map(|page| self.docs_of(page as u32).rev())
    }

    /// The documents that were published at or before a time, the newest first.
    pub fn published_until(&self, seconds: i64) -> impl Iterator<Item = (DocId, &DocMeta)> {
        let keys = time_key(Some(seconds), DocId(u32::MAX))..=time_key(None, DocId(u32::MAX)) - 1;
        let mut keys = loaded(self.scan(TIMES, keys)).keys().map(loaded).peekable();
        let hours = std::iter::from_fn(move || {
            let hour = keys.peek()? >> 32;
            let ids =
                keys.peeking_take_while(|key| key >> 32 == hour).map(|key| DocId(!key as u32));
            Some(self.with_meta(ids).sorted_by_key(|(id, doc)| (doc.seconds(), *id)).rev())
        });
        hours.flatten().skip_while(move |(_, doc)| doc.seconds() > Some(seconds))
    }

    /// The documents with no publication time, the last to arrive first.
    pub fn undated_docs(&self) -> impl Iterator<Item = (DocId, &DocMeta)> {
        let keys = loaded(self.scan(TIMES, time_key(None, DocId(u32::MAX))..=u64::MAX)).keys();
        self.with_meta(keys.map(|key| DocId(!loaded(key) as u32)))
    }

    pub fn document_count(&self) -> usize {
        self.meta.counts.documents as usize
    }

    /// The number of documents with no publication time.
    pub fn undated(&self) -> usize {
        self.meta.counts.undated as usize
    }

    pub fn mean_length(&self) -> f32 {
        self.meta.counts.words.max(1) as f32 / self.document_count().max(1) as f32
    }

    /// In order of id.
    pub fn reprints(&self, original: DocId) -> std::vec::IntoIter<DocId> {
        let any = self.doc(original).is_some_and(|doc| doc.reprints > 0);
        let ids = any.then(|| loaded(self.find::<Ids>(REPRINTS, original.0))).flatten();
        ids.map_or_else(Vec::new, |ids| ids.unpack()).into_iter()
    }

    pub(super) fn read_node(&self, id: u32) -> Option<Node> {
        loaded(self.find::<NodeRecord>(GRANULES, id)).map(Node::from)
    }

    /// A live granule with what it holds. An empty store may have no record of its root.
    pub fn node(&self, id: GranuleId) -> Option<&Node> {
        self.catalog.nodes.get(id.0, || self.read_node(id.0).map(Arc::new)).map(|node| &**node)
    }

    /// One that another record says exists.
    fn live_node(&self, id: GranuleId) -> &Node {
        loaded(self.node(id).ok_or_else(|| damaged(GRANULES.name, id.0.into(), "is missing")))
    }

    pub fn granule(&self, id: GranuleId) -> Option<&Granule> {
        self.node(id).map(|node| &node.record)
    }

    /// The granules that a person named, in order of id.
    pub fn named(&self) -> impl Iterator<Item = (GranuleId, &str)> {
        self.meta.tree.named.iter().filter_map(|&id| Some((id, self.granule(id)?.name.as_deref()?)))
    }

    /// Visits every granule, the root included, in order of id, and keeps none in memory.
    pub fn for_each_node(
        &self,
        mut visit: impl FnMut(GranuleId, Node) -> Result<()>,
    ) -> Result<()> {
        self.scan(GRANULES, 0..=u64::MAX)?.for_each(|id, bytes| {
            visit(GranuleId(id as u32), runs::decode::<NodeRecord>(GRANULES, id, bytes)?.into())
        })
    }

    pub fn children(&self, parent: GranuleId) -> impl Iterator<Item = (GranuleId, &Granule)> {
        let children = self.node(parent).into_iter().flat_map(|node| &node.children);
        children.map(|&id| (id, &self.live_node(id).record))
    }

    /// A granule and those above it, without the root.
    fn lineage(&self, id: GranuleId) -> impl Iterator<Item = GranuleId> {
        let upwards = std::iter::successors(Some(id), |id| Some(self.granule(*id)?.parent));
        upwards.take_while(|id| *id != GranuleId::ROOT).take(DEEPEST)
    }

    /// The granules from the top level down to this one; empty for the root.
    pub fn path(&self, id: GranuleId) -> Vec<GranuleId> {
        let mut path = Vec::from_iter(self.lineage(id));
        path.reverse();
        path
    }

    /// Whether a granule is `top` or below it.
    pub fn is_within(&self, id: GranuleId, top: GranuleId) -> bool {
        top == GranuleId::ROOT || self.lineage(id).contains(&top)
    }

    /// The topic at or above a granule.
    pub fn topic(&self, id: GranuleId) -> Option<GranuleId> {
        self.lineage(id).take(2).find(|id| self.granule(*id).is_some_and(|it| it.kind.is_topic()))
    }

    /// The documents at or below a granule, in order of id.
    pub fn members(&self, top: GranuleId) -> impl Iterator<Item = (DocId, &DocMeta)> {
        if top == GranuleId::ROOT {
            return Either::Left(self.docs());
        }
        let (mut ids, mut open) =
            (Vec::new(), Vec::from_iter(self.node(top).map(|node| (node, 0))));
        while let Some((node, depth)) = open.pop() {
            ids.extend(node.documents.iter().flat_map(|&id| self.reprints(id).chain([id])));
            if node.record.kind == Kind::Theme && depth < DEEPEST {
                open.extend(node.children.iter().map(|&child| (self.live_node(child), depth + 1)));
            }
        }
        ids.sort_unstable();
        Either::Right(self.with_meta(ids))
    }

    /// About `count` originals from all over a live granule.
    pub fn sample(&self, id: GranuleId, count: usize) -> Vec<DocId> {
        tree::sample(&|id| self.live_node(id), id, count)
    }
}
