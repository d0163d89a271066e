//! Documents' metadata, and its pages.

use serde::{Deserialize, Serialize};
use serde_bytes::ByteBuf;

use crate::{
    document::{DocId, GranuleId, Time},
    store::{FileId, keys::DOCS_A_PAGE},
    tree::Place,
    vector::varint,
};

/// The facts about a document that queries sort and filter by.
#[derive(Clone, Copy, Default, PartialEq)]
pub struct DocMeta {
    pub place: Place,
    /// The topic at or above its granule; the root if it has none.
    pub topic: GranuleId,
    /// How many it has.
    pub reprints: u32,
    /// `None` for a document that a program added.
    pub file: Option<FileId>,
    /// Its position among its file's records.
    pub row: Option<u32>,
    pub time: Option<Time>,
    /// When it was first filed, in Unix seconds.
    pub arrived: i64,
    /// Its text is boilerplate that others share, so it is filed by its headline.
    pub boilerplate: bool,
    /// A folder once kept it, so it outlives any file that it is found in.
    pub kept: bool,
    /// Its number of words.
    pub length: u32,
    /// The commit that wrote its text.
    pub commit: u64,
}

impl DocMeta {
    /// The publication time in Unix seconds.
    pub fn seconds(&self) -> Option<i64> {
        self.time.map(|time| time.seconds)
    }

    /// The story that it is in.
    pub fn topic(&self) -> Option<GranuleId> {
        Some(self.topic).filter(|topic| *topic != GranuleId::ROOT)
    }
}

/// The documents of [`DOCS_A_PAGE`] neighbouring ids.
pub type Docs = Vec<Option<DocMeta>>;

/// Those as they are stored. Each is a varint of flags, 0 for no document, and then its numbers, as
/// varints of their differences from those of the document before.
#[derive(Serialize, Deserialize)]
pub struct DocPage(ByteBuf);

const NUMBERS: usize = 12;

/// Which of a document's numbers it has, and its booleans, and those numbers.
fn flatten(doc: &DocMeta) -> (u32, [Option<i64>; NUMBERS]) {
    let (place, id) = (doc.place, |id: DocId| id.0.into());
    let numbers = [
        Some(place.granule.0.into()),
        doc.topic().map(|topic| topic.0.into()),
        Some(doc.length.into()),
        Some(doc.arrived),
        Some(doc.commit.cast_signed()),
        doc.file.map(i64::from),
        doc.row.map(i64::from),
        doc.seconds(),
        doc.time.map(|time| time.offset.into()),
        place.duplicate_of.map(id),
        (doc.reprints > 0).then_some(doc.reprints.into()),
        place.follows.map(id),
    ];
    let booleans = [place.pinned, place.unfolded, doc.boilerplate, doc.kept];
    let flags = numbers.iter().map(Option::is_some).chain(booleans);
    (flags.rev().fold(0, |all, flag| all << 1 | u32::from(flag)), numbers)
}

fn unflatten(flags: u32, numbers: [Option<i64>; NUMBERS]) -> DocMeta {
    let [
        granule,
        topic,
        length,
        arrived,
        commit,
        file,
        row,
        seconds,
        offset,
        original,
        reprints,
        follows,
    ] = numbers;
    let [pinned, unfolded, boilerplate, kept] =
        std::array::from_fn(|at| flags >> (NUMBERS + at) & 1 == 1);
    let small = |number: Option<i64>| number.map(|number| number as u32);
    let whole = |number: Option<i64>| small(number).unwrap_or(0);
    let (duplicate_of, follows) = (small(original).map(DocId), small(follows).map(DocId));
    DocMeta {
        place: Place {
            granule: GranuleId(whole(granule)),
            duplicate_of,
            pinned,
            follows,
            unfolded,
        },
        topic: GranuleId(whole(topic)),
        reprints: whole(reprints),
        file: small(file),
        row: small(row),
        time: seconds.map(|seconds| Time { seconds, offset: whole(offset).cast_signed() }),
        arrived: arrived.unwrap_or(0),
        boilerplate,
        kept,
        length: whole(length),
        commit: commit.unwrap_or(0).cast_unsigned(),
    }
}

impl DocPage {
    pub fn new(docs: &Docs) -> Self {
        let (mut bytes, mut before) = (Vec::with_capacity(16 * docs.len()), [0i64; NUMBERS]);
        for doc in docs {
            let (flags, numbers) = doc.as_ref().map(flatten).unwrap_or_default();
            varint::write(&mut bytes, flags, false);
            for (number, before) in numbers.into_iter().zip(&mut before) {
                if let Some(number) = number {
                    varint::write_long(&mut bytes, varint::zigzag(number.wrapping_sub(*before)));
                    *before = number;
                }
            }
        }
        Self(bytes.into())
    }

    /// `None` if the bytes are damaged.
    pub fn docs(&self) -> Option<Docs> {
        let (mut rest, mut before) = (&self.0[..], [0i64; NUMBERS]);
        let mut docs = Vec::with_capacity(DOCS_A_PAGE as usize);
        for _ in 0..DOCS_A_PAGE {
            let (flags, mut numbers) = (varint::read(&mut rest)?.0, [None; NUMBERS]);
            for at in (0..NUMBERS).filter(|at| flags >> at & 1 == 1) {
                before[at] =
                    before[at].wrapping_add(varint::unzigzag(varint::read_long(&mut rest)?));
                numbers[at] = Some(before[at]);
            }
            docs.push((flags != 0).then(|| unflatten(flags, numbers)));
        }
        Some(docs)
    }
}
