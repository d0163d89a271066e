//! Random changes to a folder, with reopenings, against a plain model of what the store should hold.

use std::{collections::BTreeMap, fs};

use granule::{Archive, Check, Compact, DocId, Document, GetTree, Index, Rebuild, Search};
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

fn set(model: &mut Model, name: Name, text: Option<usize>) -> Option<DocId> {
    let id = model.remove(&name).and_then(|(_, id)| id);
    model.extend(text.map(|text| (name, (text, id))));
    id
}

fn run(steps: Vec<Step>) {
    let sandbox = Sandbox::new();
    let path = |number| sandbox.path(format!("{number}.txt"));
    let (mut archive, mut model, mut highest) =
        (Archive::open(&sandbox.db).unwrap(), Model::new(), DocId(0));
    for step in steps {
        match step {
            Step::Write(number, content) => {
                fs::write(path(number), text(content)).unwrap();
                set(&mut model, file(number), Some(content));
            }
            Step::Delete(number) if model.remove(&file(number)).is_some() => {
                fs::remove_file(path(number)).unwrap()
            }
            Step::Rename(from, to) if model.contains_key(&file(from)) => {
                fs::rename(path(from), path(to)).unwrap();
                let moved = model.remove(&file(from)).unwrap();
                model.insert(file(to), moved);
            }
            Step::Delete(_) | Step::Rename(..) => {}
            Step::Record(key, content) => {
                set(&mut model, (Some("r.jsonl".into()), Some(key.to_string())), content);
                let records =
                    model.iter().filter(|((source, _), _)| source.as_deref() == Some("r.jsonl"));
                sandbox.write_records(
                    "r.jsonl",
                    &Vec::from_iter(records.map(
                        |((_, key), (content, _))| json!({"id": key, "text": text(*content)}),
                    )),
                );
            }
            Step::Call(key, content) => {
                match (set(&mut model, (None, Some(key.to_string())), content), content) {
                    (_, Some(content)) => drop(
                        archive
                            .add(Document {
                                key: Some(key.to_string()),
                                text: text(content),
                                ..Document::default()
                            })
                            .unwrap(),
                    ),
                    (Some(id), None) => archive.remove(id).unwrap(),
                    (None, None) => {}
                }
            }
            Step::Reopen => {
                drop(archive);
                archive = Archive::open(&sandbox.db).unwrap();
            }
            Step::Compact => drop(archive.ask(Compact {}).unwrap()),
            Step::Rebuild => archive.ask(Rebuild {}).unwrap(),
        }
        archive.ask(Index::new([sandbox.path("")]).unwrap()).unwrap();
        compare(&archive, &mut model, &mut highest);
    }
}

fn compare(archive: &Archive, model: &mut Model, highest: &mut DocId) {
    assert_eq!(archive.ask(Check {}).unwrap(), [""; 0]);
    let mut rows = Vec::new();
    archive
        .export(true, |row| {
            rows.push(row);
            Ok(())
        })
        .unwrap();
    assert_eq!(
        (rows.len(), archive.ask(GetTree::default()).unwrap().granule.size as usize),
        (model.len(), model.len())
    );
    for row in &rows {
        let name = (
            row.source.as_ref().map(|source| source.rsplit('/').next().unwrap().into()),
            row.key.clone(),
        );
        let (content, id) = model.get_mut(&name).unwrap();
        assert_eq!(row.text, Some(text(*content)));
        assert!(
            id.map_or(row.id > *highest, |id| id == row.id),
            "{name:?} was {id:?}, and is {}",
            row.id
        );
        *id = Some(row.id);
        let originals =
            rows.iter().filter(|other| other.text == row.text && other.duplicate_of.is_none());
        assert_eq!(
            originals.map(|original| original.id).collect::<Vec<_>>(),
            [row.duplicate_of.unwrap_or(row.id)]
        );
    }
    *highest = rows.iter().fold(*highest, |highest, row| highest.max(row.id));
    for number in 0..24 {
        let hits = archive.ask(Search::new(news::word(40_000 + number))).unwrap();
        assert_eq!(hits.len(), model.values().filter(|(content, _)| *content == number).count());
    }
}

proptest! {
    #![proptest_config(Config { cases: 12, rng_seed: RngSeed::Fixed(2), failure_persistence: None, max_shrink_iters: 50, ..Config::default() })]

    #[test]
    fn the_store_matches_the_model(steps in proptest::collection::vec(step(), 30..60)) {
        run(steps);
    }
}
