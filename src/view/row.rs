//! A document as exports and searches give it.

use serde::{Deserialize, Serialize};

use super::View;
use crate::{
    document::{Details, DocId, GranuleId, Time},
    error::Result,
    store::PackedText,
    tree::Kind,
};

/// A document and its place in the tree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// Its id.
    pub id: DocId,
    /// Its file; `None` if a program added it.
    pub source: Option<String>,
    /// The record's own id, in a file of many records.
    pub key: Option<String>,
    /// Its headline.
    pub title: Option<String>,
    /// Its publication time.
    pub time: Option<Time>,
    /// From the top level down to the granule that holds it; empty at the root.
    pub path: Vec<GranuleId>,
    /// The first of `path`.
    pub theme: Option<GranuleId>,
    /// The granule on `path` that is its topic.
    pub topic: Option<GranuleId>,
    /// The granule on `path` that is its event. One granule may be both.
    pub event: Option<GranuleId>,
    /// The document that this is a copy or a reprint of.
    pub duplicate_of: Option<DocId>,
    /// The label of `theme`.
    pub theme_label: Option<String>,
    /// The label of `topic`.
    pub topic_label: Option<String>,
    /// The label of `event`.
    pub event_label: Option<String>,
    /// Its position among its file's records, from 1; `None` for a file of one document.
    pub row: Option<u32>,
    /// Its outlet, author, address and other fields.
    #[serde(flatten)]
    pub details: Details,
    /// Its group, where the tree was cut into some number of them.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub group: Option<String>,
    /// The text as it was read, where it was asked for.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
}

/// The granules that hold a document, as in a [`Row`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[non_exhaustive]
#[expect(missing_docs, reason = "they are those of a row")]
pub struct Placement {
    pub path: Vec<GranuleId>,
    pub theme: Option<GranuleId>,
    pub topic: Option<GranuleId>,
    pub event: Option<GranuleId>,
    pub theme_label: Option<String>,
    pub topic_label: Option<String>,
    pub event_label: Option<String>,
}

impl View<'_> {
    pub fn placement(&self, holder: GranuleId) -> Result<Placement> {
        let path = self.snapshot.path(holder);
        let of_kind = |is: fn(Kind) -> bool| {
            path.iter()
                .copied()
                .find(|id| self.snapshot.granule(*id).is_some_and(|granule| is(granule.kind)))
        };
        let (theme, topic, event) =
            (path.first().copied(), of_kind(Kind::is_topic), of_kind(Kind::is_event));
        let label = |id: Option<GranuleId>| id.map(|id| self.label(id)).transpose();
        Ok(Placement {
            theme_label: label(theme)?,
            topic_label: label(topic)?,
            event_label: label(event)?,
            theme,
            topic,
            event,
            path,
        })
    }

    pub fn row(&self, id: DocId, packed: PackedText, with_text: bool) -> Result<Row> {
        let doc = self.doc(id)?;
        let Placement { path, theme, topic, event, theme_label, topic_label, event_label } =
            self.placement(doc.place.granule)?;
        Ok(Row {
            id,
            group: None,
            source: doc
                .file
                .map(|file| self.snapshot.file(file))
                .transpose()?
                .map(|file| file.path.to_string_lossy().into()),
            text: with_text.then(|| packed.text()).transpose()?,
            key: packed.key,
            title: packed.title,
            time: doc.time,
            theme_label,
            topic_label,
            event_label,
            theme,
            topic,
            event,
            row: doc.row,
            details: packed.details,
            duplicate_of: doc.place.duplicate_of,
            path,
        })
    }
}
