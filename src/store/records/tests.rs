//! The bytes of a sample of each record. Once a format is released they may change only with its
//! number. Until then, `GRANULE_BLESS=1 cargo test --lib records` writes them down again.

use std::{env, fmt::Write, fs};

use itertools::Itertools;
use serde::de::DeserializeOwned;

use super::*;
use crate::{
    document::{DocId, GranuleId},
    label::Description,
    platform::files::Inode,
    store::keys::DOCS_A_PAGE,
    text::{Class, Rank},
    tree::*,
    vector::{Names, Totals, Vector},
};

const PINNED: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/stores/records.txt");

/// A line for each sample.
#[derive(Default)]
struct Listing(String);

impl Listing {
    fn add<V: Serialize + DeserializeOwned>(&mut self, name: &str, sample: V) {
        let bytes = codec::encode(&sample);
        assert_eq!(codec::encode(&codec::decode::<V>(&bytes).unwrap()), bytes, "{name}");
        writeln!(self.0, "{name}: {:02x}", bytes.iter().format("")).unwrap();
    }
}

#[test]
fn records_keep_their_bytes() {
    let mut all = Listing::default();
    for samples in [tree, log, words, files, documents, header] {
        samples(&mut all);
    }
    if env::var_os("GRANULE_BLESS").is_some() {
        fs::write(PINNED, &all.0).unwrap();
    }
    for pair in all.0.lines().zip_longest(fs::read_to_string(PINNED).unwrap().lines()) {
        let (now, pinned) = pair.left_and_right();
        assert_eq!(now, pinned);
    }
}

fn some(text: &str) -> Option<String> {
    Some(text.into())
}

fn place() -> Place {
    let (duplicate_of, follows) = (Some(DocId(2)), Some(DocId(3)));
    Place { granule: GranuleId(1), duplicate_of, pinned: true, follows, unfolded: false }
}

fn tree(all: &mut Listing) {
    let second =
        Second { chinese: true, keywords: vec!["台风".into()], exemplars: vec![DocId(7)] };
    let granule = Granule {
        parent: GranuleId(1),
        kind: Kind::Event,
        size: 300,
        distinct: 3,
        span: Some(Span { first: -4, last: 5 }),
        keywords: vec!["storm".into()],
        exemplars: vec![DocId(6)],
        second: Some(Box::new(second)),
        name: some("name"),
        named_through: DocId(8),
        pinned: true,
        awaited: 9,
        unexamined: 10,
        undescribed: 11,
        edition: 12,
        made: true,
    };
    all.add("granule", DumpRecord::Granule(GranuleId(12), granule.clone()));
    let mut node = Node::stored(granule);
    (node.children, node.themes) = (vec![GranuleId(13), GranuleId(200)], vec![GranuleId(13)]);
    (node.documents, node.examined_width) = (vec![DocId(6), DocId(7)], 14);
    node.held = Some(Span { first: -3, last: 4 });
    all.add("node", NodeRecord::from(&node));
    all.add("retired", DumpRecord::Retired(GranuleId(1), vec![GranuleId(2)]));
    all.add("ids", Ids::new(&[300u32, 2, 5]));
    let profile = Profile { terms: vec![(1, 0.5), (200, 0.25)], length: 2.0, distinct: 3 };
    all.add("profile", ProfileRecord::from(&profile));
    let mut vector = Vector::from_units([(1, 200), (300, 100)].into_iter());
    (vector.names, vector.day, vector.chinese) = (Names::from_iter([4, 5]), Some(6.5), true);
    vector.subject = Some(Box::new(std::array::from_fn(|at| at as i8 - 2)));
    all.add("vector", VectorRecord::from(&vector));
}

fn log(all: &mut Listing) {
    use Op::*;
    let (doc, [a, b]) = (DocId(3), [1, 2].map(GranuleId));
    all.add("ops", [Create, Generalize, Prune, Refine, Split, Refile, Reweigh, Rebuild]);
    all.add("ops by a person", [Rename, Move, Merge, Pin, Undo, Unfold, New, Part]);
    let facts = vec![
        Fact::Lived(a, b, Kind::TopicEvent),
        Fact::Made(a),
        Fact::Under(a, b),
        Fact::Named(a, some("name"), doc),
        Fact::Pinned(a, false),
        Fact::Placed(doc, place(), b),
        Fact::Joined(a, b),
    ];
    let reasons = [
        Reason::Alike { similarity: 0.5, threshold: 0.25 },
        Reason::Reprinted,
        Reason::Apart { parts: 1 },
        Reason::Events { events: 2 },
        Reason::OneEvent,
        Reason::Modularity { groups: 3, modularity: 0.5 },
        Reason::BetterFit { moved: 4 },
        Reason::TooSmall { size: 5 },
        Reason::OnlyChild,
        Reason::Narrow { topics: 6 },
        Reason::Resized { from: 7, to: 8 },
        Reason::Rebuilt,
        Reason::Renamed { from: None, to: some("name") },
        Reason::Pinned { from: false, to: true },
        Reason::Unfolded { original: doc },
        Reason::Parted,
        Reason::UndoneAt(Pin, 9),
    ];
    all.add("reasons", reasons);
    let reason = Reason::Replaced(Merge, facts);
    let operation =
        Operation { op: Move, granule: a, others: vec![b], documents: vec![doc], reason };
    let changes = [
        (Change::Added(doc, a), Kind::Theme),
        (Change::Updated(doc, a), Kind::Topic),
        (Change::Removed(doc), Kind::Event),
        (Change::Tree(operation), Kind::TopicEvent),
    ];
    let entries = changes.map(|(change, kind)| {
        let caption = Some(Caption { text: "title".into(), quotes: Some(doc) });
        LogEntry { seq: 4, time: 5, change, kind: Some(kind), caption }
    });
    all.add("log", DumpRecord::Log(entries.into()));
}

fn words(all: &mut Listing) {
    use Class::*;
    all.add::<UsageRecord>("usage", (1, 2, 4, Place(Rank::City), -1, 3));
    all.add("classes", [Other, Person { famous: true }, Character, Number]);
    all.add("ranks", [Rank::Country, Rank::Province, Rank::City, Rank::District, Rank::Site]);
    all.add("label", Description { label: "a".into(), keywords: vec!["b".into()] });
    all.add("blob", DumpRecord::Blob(1, vec![2].into()));
}

fn files(all: &mut Listing) {
    let (inode, path) = (Inode { number: 1, born: Some(2) }, StoredPath::from);
    let stat = FileStat { size: 3, modified: 4, changed: 5, inode, device: 6, reading: 7 };
    let file = FileRecord {
        path: path("/a"),
        stat: Some(stat),
        complete: true,
        presence: Presence::Kept,
        mark: Some(crate::formats::Mark { bytes: 1, hash: 2, lines: 3, rows: 4 }),
    };
    all.add("file", DumpRecord::File(8, file));
    all.add("presences", [Presence::Present, Presence::Missing, Presence::Kept]);
    let issues = Issues { skipped: vec!["a".into()], unlisted: 1, notes: vec!["b".into()] };
    all.add("issues", DumpRecord::Issues(2, issues));
    let exclusion = Exclusion {
        places: [(path("/c"), 3)].into(),
        inodes: vec![inode],
        contents: [(4, 5)].into(),
        bytes_ignored: true,
    };
    let root = Root { keep: true, inode: Some(inode), store: Some(path("/b")) };
    let folders = Folders {
        roots: [(path("/a"), root)].into(),
        excluded: vec![exclusion],
        unreadable: [(path("/d"), "why".into())].into(),
        links: [path("/e")].into(),
        missing: [(path("/f"), 6)].into(),
    };
    all.add("folders", DumpRecord::Folders(folders));
    all.add("settings", SavedSettings { toml: some("a"), lists: vec![("b".into(), vec![1])] });
}

fn documents(all: &mut Listing) {
    let fields = [("desk".into(), "news".into())].into();
    let details = Details { outlet: some("o"), author: some("a"), url: some("u"), fields };
    let (key, title, text) = (some("key"), some("title"), "text".into());
    let document = Document { key, title, text, details, ..Document::default() };
    let (identity, mut fingerprint) = (Identity::of(&document), Fingerprint::default());
    (fingerprint.bins[1][2], fingerprint.keys) = (9, [1, 2, 3, 4, 5, u32::MAX]);
    all.add(
        "terms",
        Terms { identity, fingerprint: fingerprint.clone(), counts: vec![1, 2], cuts: vec![3] },
    );
    let former =
        Former { place: place(), path: vec![GranuleId(4)], fixed: true, ..Former::default() };
    let gone = Tombstone { removed: 1, arrived: 2, identity, fingerprint, origin: vec![3], former };
    all.add("tombstone", DumpRecord::Tombstone(DocId(5), gone));
    let doc = DocMeta {
        place: place(),
        topic: GranuleId(4),
        reprints: 5,
        file: Some(6),
        row: Some(7),
        time: Some(Time { seconds: 8, offset: -9 }),
        arrived: 10,
        boilerplate: true,
        kept: false,
        length: 11,
        commit: 12,
    };
    // How zstd packs a text is its own affair.
    let text = PackedText { text: vec![1, 2], ..PackedText::new(&document) };
    all.add("document", DumpRecord::Document(DocId(13), doc, text));
    let mut page = vec![None, Some(doc), Some(DocMeta { kept: true, ..DocMeta::default() })];
    page.resize(DOCS_A_PAGE as usize, None);
    all.add("page of documents", DocPage::new(&page));
}

fn header(all: &mut Listing) {
    let settings = BuiltSettings::Chosen { words: 1, tuning: "a".into() };
    all.add("kinds of settings", [BuiltSettings::Unset, BuiltSettings::Hashed(1)]);
    let one = |id| [GranuleId(id)].into();
    let meta = Meta {
        commit: 2,
        last_document: 3,
        last_entry: 4,
        log_floor: 5,
        most_documents: 6,
        built: BuiltWith { analyzer: 7, algorithm: 8, settings },
        timezone: "UTC".into(),
        fields: ["desk".into()].into(),
        counts: Census { documents: 9, undated: 10, words: 11, tombstones: 12 },
        vocabulary: Totals { words: 13, documents: [14, 15] },
        tree: State {
            last_id: 16,
            last_document: DocId(17),
            weighed_at: 18,
            arrivals: 19,
            posted: 20,
            posted_terms: 21,
            kinds: [22, 23, 24, 25],
            pinned: [DocId(26)].into(),
            named: one(27),
            unsettled: one(28),
            waiting_topics: one(29),
            waiting_themes: one(30),
            days: vec![(31, 32, DocId(33))],
        },
        unused_runs: vec![33],
        last_word: 34,
    };
    let run = RunRecord {
        id: 1,
        first: 2,
        last: 3,
        groups: 4,
        bytes: 5,
        chunks: 6,
        filter_words: 7,
        entries: 8,
        deletions: 9,
    };
    all.add("counters", DumpRecord::Meta(meta.counters()));
    all.add("header", MetaRecord::new(&meta, vec![vec![run]]));
}
