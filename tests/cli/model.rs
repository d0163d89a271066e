//! Random changes to a folder and random corrections, against a plain model of what the store should hold.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    path::PathBuf,
};

use granule::{reports::Row, *};
use proptest::{
    prelude::*,
    test_runner::{Config, RngSeed},
};
use serde_json::json;

use crate::{harness::Sandbox, news};

/// Few enough documents that no deletion is a mass removal.
const FILES: usize = 10;
const KEYS: usize = 8;

#[derive(Clone, Debug)]
enum Step {
    Write(usize, usize),
    Delete(usize),
    Rename(usize, usize),
    /// Sets or deletes a record of one JSON Lines file.
    Record(usize, Option<usize>),
    /// The same through the library.
    Call(usize, Option<usize>),
    /// Adds a line to every file and record at once.
    EditAll,
    /// Cuts the JSON Lines file to so many records, and then brings the rest back.
    Truncate(usize),
    /// Takes a file away, and brings it back.
    Absence(usize),
    /// One of four corrections, on the nth document and the topic of the mth.
    Correct(u8, usize, usize),
    Reopen,
    Compact,
    Rebuild,
}

fn step() -> impl Strategy<Value = Step> {
    // So few texts that copies are common.
    let text = || 0..24usize;
    prop_oneof![
        10 => (0..FILES, text()).prop_map(|(file, text)| Step::Write(file, text)),
        3 => (0..FILES).prop_map(Step::Delete),
        3 => (0..FILES, 0..FILES).prop_map(|(from, to)| Step::Rename(from, to)),
        6 => (0..KEYS, proptest::option::weighted(0.8, text())).prop_map(|(key, text)| Step::Record(key, text)),
        4 => (0..KEYS, proptest::option::weighted(0.7, text())).prop_map(|(key, text)| Step::Call(key, text)),
        2 => Just(Step::EditAll),
        2 => (0..KEYS).prop_map(Step::Truncate),
        3 => (0..FILES).prop_map(Step::Absence),
        6 => (0..4u8, 0..99usize, 0..99usize).prop_map(|(kind, n, m)| Step::Correct(kind, n, m)),
        3 => Just(Step::Reopen),
        1 => Just(Step::Compact),
        1 => Just(Step::Rebuild),
    ]
}

/// Each text has a word of its own, for searching.
fn text(number: usize) -> String {
    format!("{} {}", news::text(number % 2, number % 6, number), news::word(40_000 + number))
}

/// A document's file name and key.
type Name = (Option<String>, Option<String>);
/// Its text's number, and its id once that is known.
type Model = BTreeMap<Name, (usize, Option<DocId>)>;

fn file(number: usize) -> Name {
    (Some(format!("{number}.txt")), None)
}

/// Returns the id of the document that this displaces.
fn set(model: &mut Model, name: Name, text: Option<usize>) -> Option<DocId> {
    let old = model.remove(&name);
    // Another text is another document, whatever its name.
    let id = old.filter(|old| Some(old.0) == text).and_then(|(_, id)| id);
    model.extend(text.map(|text| (name, (text, id))));
    old.filter(|_| id.is_none()).and_then(|(_, id)| id)
}

/// What people have decided, all of which must stand.
#[derive(Default)]
struct Decisions {
    names: BTreeMap<GranuleId, String>,
    pinned: BTreeSet<GranuleId>,
    /// Each document that must be at or below a granule.
    held: BTreeMap<DocId, GranuleId>,
    any: bool,
}

struct World {
    sandbox: Sandbox,
    archive: Archive,
    model: Model,
    decisions: Decisions,
    /// Each id that has been seen, with the text that it last had.
    seen: BTreeMap<DocId, usize>,
    /// What follows every text in a file.
    ending: String,
}

impl World {
    fn path(&self, number: usize) -> PathBuf {
        self.sandbox.path(format!("{number}.txt"))
    }

    fn index(&self) {
        self.archive.ask(Index::new([self.sandbox.path("")]).unwrap()).unwrap();
    }

    fn rows(&self) -> Vec<Row> {
        let mut rows = Vec::new();
        let keep = |row| {
            rows.push(row);
            Ok(())
        };
        self.archive.export(true, keep).unwrap();
        rows
    }

    fn write_file(&self, number: usize) {
        if let Some((content, _)) = self.model.get(&file(number)) {
            fs::write(self.path(number), text(*content) + &self.ending).unwrap();
        }
    }

    fn write_records(&self, most: usize) {
        let records =
            self.model.iter().filter(|((source, _), _)| source.as_deref() == Some("r.jsonl"));
        let record = |((_, key), (content, _)): (&Name, &(usize, _))| json!({"id": key, "text": text(*content) + &self.ending});
        self.sandbox.write_records("r.jsonl", &Vec::from_iter(records.take(most).map(record)));
    }

    fn correct(&mut self, kind: u8, n: usize, m: usize) -> Option<()> {
        let rows = self.rows();
        let (row, other) = (rows.get(n % rows.len().max(1))?, &rows[m % rows.len()]);
        let (Self { archive, decisions, .. }, granule) = (&mut *self, other.topic?);
        decisions.any |= kind > 0;
        match kind {
            0 => {
                archive.ask(Rename { granule, name: format!("name {n}") }).unwrap();
                decisions.names.insert(granule, format!("name {n}"));
            }
            1 => {
                archive.ask(Pin { granule, pinned: true }).unwrap();
                decisions.pinned.insert(granule);
            }
            2 => {
                archive.ask(Move { id: Id::Document(row.id), to: granule }).unwrap();
                let family = rows.iter().filter(|copy| {
                    copy.duplicate_of.unwrap_or(copy.id) == row.duplicate_of.unwrap_or(row.id)
                });
                decisions.held.extend(family.map(|copy| (copy.id, granule)));
            }
            _ => {
                let merged = archive.ask(Merge { granule, with: row.topic? }).ok()?;
                let (kept, Id::Granule(gone)) = (merged.granule?.id, merged.other?) else {
                    unreachable!()
                };
                let name = decisions.names.remove(&gone);
                decisions.names.extend(
                    name.filter(|_| !decisions.names.contains_key(&kept)).map(|name| (kept, name)),
                );
                decisions.pinned.remove(&gone);
                decisions.pinned.insert(kept);
                decisions.held.values_mut().filter(|to| **to == gone).for_each(|to| *to = kept);
            }
        }
        let pinned = |row: &Row| row.topic.filter(|topic| self.decisions.pinned.contains(topic));
        let held =
            Vec::from_iter(self.rows().iter().filter_map(|row| Some((row.id, pinned(row)?))));
        self.decisions.held.extend(held);
        Some(())
    }

    fn step(mut self, step: Step) -> Self {
        match step {
            Step::Write(number, content) => {
                set(&mut self.model, file(number), Some(content));
                self.write_file(number);
            }
            Step::Delete(number) if self.model.remove(&file(number)).is_some() => {
                fs::remove_file(self.path(number)).unwrap()
            }
            Step::Rename(from, to) if self.model.contains_key(&file(from)) => {
                fs::rename(self.path(from), self.path(to)).unwrap();
                let moved = self.model.remove(&file(from)).unwrap();
                self.model.insert(file(to), moved);
            }
            Step::Absence(number) if self.model.contains_key(&file(number)) => {
                fs::remove_file(self.path(number)).unwrap();
                self.index();
                self.write_file(number);
            }
            Step::Delete(_) | Step::Rename(..) | Step::Absence(_) => {}
            Step::Record(key, content) => {
                set(&mut self.model, (Some("r.jsonl".into()), Some(format!("k{key}"))), content);
                self.write_records(KEYS);
            }
            Step::Truncate(records) => {
                self.write_records(records);
                self.index();
                self.write_records(KEYS);
            }
            Step::EditAll => {
                self.ending += "\n";
                (0..FILES).for_each(|number| self.write_file(number));
                self.write_records(KEYS);
            }
            Step::Correct(kind, n, m) => drop(self.correct(kind, n, m)),
            Step::Call(key, content) => {
                if let Some(id) = set(&mut self.model, (None, Some(format!("call{key}"))), content)
                {
                    self.archive.remove(id).unwrap();
                }
                if let Some(content) = content {
                    let (key, text) = (Some(format!("call{key}")), text(content));
                    self.archive.add(Document { key, text, ..Document::default() }).unwrap();
                }
            }
            Step::Reopen => {
                drop(self.archive);
                self.archive = Archive::open(&self.sandbox.db).unwrap();
            }
            Step::Compact => drop(self.archive.ask(Compact {}).unwrap()),
            Step::Rebuild => self.archive.ask(Rebuild {}).unwrap(),
        }
        self.index();
        self.compare();
        self
    }

    fn compare(&mut self) {
        assert_eq!(self.archive.ask(Check {}).unwrap(), [""; 0]);
        let (rows, size) =
            (self.rows(), self.archive.ask(GetTree::default()).unwrap().granule.size);
        assert_eq!((rows.len(), size as usize), (self.model.len(), self.model.len()));
        for row in &rows {
            let name = (
                row.source.as_ref().map(|source| source.rsplit('/').next().unwrap().into()),
                row.key.clone(),
            );
            let (content, id) = self.model.get_mut(&name).unwrap();
            assert_eq!(row.text.as_ref().unwrap().trim_end(), text(*content));
            let before = self.seen.insert(row.id, *content);
            // An id may pass between files of one text, as when one is copied and then deleted.
            let copied = before == Some(*content)
                && rows.iter().all(|other| {
                    Some(other.id) != *id
                        || other.id == row.id
                        || self.seen.get(&other.id) == Some(content)
                });
            let new = id.is_none() && before.is_none();
            assert!(*id == Some(row.id) || copied || new, "{name:?} was {id:?}, and is {}", row.id);
            *id = Some(row.id);
            if let Some(granule) = self.decisions.held.get(&row.id) {
                assert!(row.path.contains(granule), "{} has left {granule}", row.id);
            }
            let original = rows.iter().find(|other| Some(other.id) == row.duplicate_of);
            assert!(original.is_none_or(
                |original| original.text.as_ref().unwrap().trim_end() == text(*content)
            ));
        }
        for id in self.decisions.names.keys().chain(&self.decisions.pinned) {
            let granule =
                self.archive.ask(GetTree { id: *id, ..GetTree::default() }).unwrap().granule;
            assert_eq!((granule.id, granule.pinned), (*id, self.decisions.pinned.contains(id)));
            assert!(self.decisions.names.get(id).is_none_or(|name| *name == granule.label));
        }
        for number in 0..24 {
            let hits = self.archive.ask(Search::new(news::word(40_000 + number))).unwrap();
            let copies = self.model.values().filter(|(content, _)| *content == number).count();
            assert_eq!(hits.len(), copies);
            let originals = hits.iter().filter(|hit| hit.row.duplicate_of.is_none()).count();
            // Copies that a person has put apart stay apart.
            assert!(originals == copies.min(1) || self.decisions.any);
        }
    }
}

fn run(steps: Vec<Step>) {
    let sandbox = Sandbox::new();
    let archive = Archive::open(&sandbox.db).unwrap();
    let (model, decisions, seen, ending) = Default::default();
    steps.into_iter().fold(World { sandbox, archive, model, decisions, seen, ending }, World::step);
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 0, ..Config::default() })]

    #[test]
    fn the_store_matches_the_model(steps in proptest::collection::vec(step(), 30..60)) {
        run(steps);
    }
}
