//! Compacting changes nothing but the room that a store takes.

use serde_json::{Value, json};

use crate::{harness::*, news};

/// Without what differs between any two stores.
fn timeless(mut rows: Vec<Value>) -> Vec<Value> {
    for row in rows.iter_mut().filter_map(Value::as_object_mut) {
        row.retain(|name, _| !["source", "arrived", "time"].contains(&name.as_str()));
    }
    rows
}

#[test]
fn a_store_that_is_compacted_between_batches_files_as_one_that_is_not() {
    let (wire, stores) = (news::wire(4, 5, 24), [Sandbox::new(), Sandbox::new()]);
    for (round, batch) in wire.chunks(60).enumerate() {
        // It replaces the last round's, whose own words then go. Its reprint stays.
        let own = Vec::from_iter((0..3).map(|nth| news::word(900_000 + 3 * round + nth)));
        let text = news::text(0, 0, 100 + round);
        let passing = json!({ "text": format!("{text} {}", own.join(" ")) });
        for sandbox in &stores {
            let batch = [batch, &[json!({ "id": format!("copy-{round}"), "text": text })]].concat();
            sandbox.write_records(&format!("wire-{round}.jsonl"), &batch);
            sandbox.write_records("passing.jsonl", std::slice::from_ref(&passing));
            sandbox.index();
            if round == 3 {
                sandbox.run(&["move", "d5", "g0"]);
            }
        }
        stores[1].run(&["compact"]);
    }
    let [plain, compacted] = stores
        .map(|sandbox| [sandbox.export(), sandbox.json_lines(&["log", "--all"])].map(timeless));
    assert!(plain[0].len() > wire.len());
    assert_eq!(plain, compacted);
}
