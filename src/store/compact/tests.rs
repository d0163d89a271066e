//! A store of a constant size does not grow.

use crate::{
    document::DocId,
    store::{
        keys::*,
        testing::{Sample, report},
    },
};

#[test]
fn nothing_is_left_of_the_terms_of_replaced_documents() {
    const HELD: usize = 80;
    let Sample { indexer, .. } = &Sample::new(HELD);
    let sizes = [1, 2, 3, 4].map(|round| {
        indexer.add_all((round * HELD..(round + 1) * HELD).map(report).collect()).unwrap();
        let mut old = (1..=HELD).map(|nth| DocId(((round - 1) * HELD + nth) as u32));
        indexer.write(|writer| old.try_for_each(|id| writer.remove(id, None))).unwrap();
        indexer.compact(&Default::default()).unwrap();
        let snapshot = indexer.as_stored().store.read().unwrap();
        assert_eq!(snapshot.audit().unwrap(), [""; 0]);
        assert!(snapshot.runs.records().iter().all(|runs| runs.len() <= 1));
        let entries = |table| snapshot.scan(table, 0..=u64::MAX).unwrap().keys().count();
        let pages = snapshot.reader.scan(WORDS, 0).count();
        ([USAGES, BURSTS, TERM_IDS, NEIGHBOURS, WORD_FORMS, PREFIXES].map(entries), pages)
    });
    // The reports that are held have twenty words a story, and every text counts in one burst.
    let bounded = |(entries, pages): &([usize; 6], usize)| {
        entries.iter().all(|count| (1..=HELD / 4 * 20 + 1).contains(count)) && *pages <= 5
    };
    assert!(sizes.iter().all(bounded), "{sizes:?}");
}
