//! Storing the labels of themes and stories at the end of a run, so that a query need not make them.

use super::{Writer, collection::in_parallel};
use crate::{document::GranuleId, error::Result, label};

/// A correction changes no more granules than this, and leaves their labels to the query that wants
/// them, since making one loads the dictionary.
const FEW: usize = 64;
const LABELS_A_COMMIT: usize = 8192;

impl Writer<'_> {
    /// For the granules that this run has changed. The batch is up to date with the tree.
    pub(super) fn store_labels(&mut self) -> Result<()> {
        let ids = Vec::from_iter(std::mem::take(&mut self.unlabelled));
        if !self.unsettled && ids.len() <= FEW {
            return Ok(());
        }
        let mut task = None;
        for (nth, some) in ids.chunks(LABELS_A_COMMIT).enumerate() {
            if nth > 0 {
                let task =
                    task.get_or_insert_with(|| self.activity.start("labelling", ids.len() as u64));
                task.advance(
                    (nth * LABELS_A_COMMIT) as u64,
                    self.batch.meta.counts.documents.into(),
                );
                self.commit()?;
            }
            if self.cancel.check().is_ok() {
                self.label(some)?;
            }
        }
        Ok(())
    }

    fn label(&mut self, ids: &[GranuleId]) -> Result<()> {
        let collection = self.collection.clone();
        let (filer, batch) = self.parts();
        let relabel = |&id: &GranuleId| {
            let stored = batch.base.label(id)?.map(|(key, _)| key);
            let granule =
                filer.tree.granule(id).filter(|it| id != GranuleId::ROOT && !it.kind.is_event());
            let wanted =
                granule.map(|it| (label::key(&it.keywords, &it.exemplars, it.version(id)), it));
            if stored == wanted.map(|(key, _)| key) {
                return Ok(None);
            }
            let Some((key, granule)) = wanted else { return Ok(Some((id, None))) };
            let (analyzer, read) = (&collection.config.analyzer, |id| batch.text(id)?.unpack(None));
            let description =
                label::describe_stored(analyzer, (&granule.keywords, &granule.exemplars), read)?;
            Ok::<_, crate::Error>(Some((id, Some((key, description)))))
        };
        for change in in_parallel(ids, relabel) {
            change?.inspect(|(id, label)| batch.set_label(*id, label.as_ref()));
        }
        Ok(())
    }
}
