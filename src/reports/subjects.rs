//! Each reader's saved queries: the subjects that they follow, and what they have muted.

use itertools::Itertools;
use serde::{Deserialize, Serialize};

use crate::{
    corrections::checked_name,
    document::DocId,
    error::{Error, Result},
    index::Indexer,
    search::{Extent, Query},
    settings::Settings,
    store::kept,
    view::View,
};

/// The names under which the store keeps each list.
const TRACKED: &str = "subjects";
const MUTED: &str = "mutes";
/// In each list: of one reader, and of all.
const MOST: usize = 200;
const MOST_OF_ALL: usize = 2000;

/// A subject to follow. As a request it saves one, in place of the reader's own of that name.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Track {
    /// What to call it.
    pub name: String,
    /// Its documents, as in a [`Search`](crate::Search).
    pub query: String,
    /// Whose it is. No other reader sees it.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub reader: String,
}

/// Stops following a subject.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Untrack {
    /// Which.
    pub name: String,
    /// Whose it is.
    #[serde(default)]
    pub reader: String,
}

/// Asks for a reader's subjects. The reader with no name has the `watch_words` of the settings too.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct GetSubjects {
    /// Whose.
    pub reader: String,
}

/// Keeps what matches out of a reader's digests, hot stories and alerts. It is still filed and found.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Mute(pub Track);

/// Takes back a [`Mute`].
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Unmute(pub Untrack);

/// Asks what a reader has muted.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct GetMutes(pub GetSubjects);

impl View<'_> {
    /// Every reader's.
    pub(super) fn all_subjects(&self, watch_words: &[String]) -> Result<Vec<Track>> {
        let track =
            |word: &String| Track { name: word.clone(), query: word.clone(), ..Track::default() };
        let all = self
            .snapshot
            .kept::<Vec<Track>>(TRACKED)?
            .into_iter()
            .chain(watch_words.iter().map(track));
        Ok(all.unique_by(|subject| (subject.reader.clone(), subject.name.clone())).collect())
    }

    pub(super) fn subjects(&self, indexer: &Indexer, reader: &str) -> Result<Vec<Track>> {
        let all = self.all_subjects(&Settings::load(indexer.dir())?.watch_words)?;
        Ok(all.into_iter().filter(|subject| subject.reader == reader).collect())
    }

    fn mutes(&self, reader: &str) -> Result<Vec<Track>> {
        let all = self.snapshot.kept::<Vec<Track>>(MUTED)?;
        Ok(all.into_iter().filter(|mute| mute.reader == reader).collect())
    }

    /// Those of some documents that a reader has muted, in order of id.
    pub(super) fn muted(&self, reader: &str, among: &[DocId]) -> Result<Vec<DocId>> {
        let mut muted = Vec::new();
        for mute in if among.is_empty() { Vec::new() } else { self.mutes(reader)? } {
            muted.extend(mute.matches(self, among.to_vec())?.into_iter().flat_map(|it| it.1));
        }
        Ok(muted.into_iter().sorted().dedup().collect())
    }

    /// The saved queries that cannot be read, and so match nothing, each with why.
    pub(super) fn unreadable_queries(&self, watch_words: &[String]) -> Result<Vec<(Track, Error)>> {
        let (mutes, fields) = (self.snapshot.kept::<Vec<Track>>(MUTED)?, self.fields());
        let faulty = |saved: Track| {
            crate::search::parse(&saved.query, false, &fields).err().map(|why| (saved, why))
        };
        Ok(self.all_subjects(watch_words)?.into_iter().chain(mutes).filter_map(faulty).collect())
    }
}

impl Track {
    fn extent(&self) -> Extent {
        Extent { query: self.query.clone(), ..Extent::default() }
    }

    /// Its query, and those of some documents that it admits. `None` while that cannot be read, which `status` reports.
    pub(super) fn matches(
        &self,
        view: &View,
        among: Vec<DocId>,
    ) -> Result<Option<(Query, Vec<DocId>)>> {
        let of = self.extent();
        let Ok(selection) = of.select(view) else { return Ok(None) };
        match selection.ids(Some(among)) {
            // A prefix has come to stand for too many words.
            Err(Error::BadArgument(_)) => Ok(None),
            found => Ok(Some((selection.query, found?))),
        }
    }

    /// The last of its matches to have arrived, in order of id.
    pub(super) fn latest(&self, view: &View, most: usize) -> Result<Option<Vec<DocId>>> {
        match self.extent().select(view).and_then(|selection| selection.ids(None)) {
            Err(Error::BadArgument(_)) => Ok(None),
            found => Ok(Some(found?.into_iter().tail(most).collect())),
        }
    }

    fn save(self, indexer: &Indexer, list: &str) -> Result<()> {
        let (name, reader) = (checked_name(&self.name)?, self.reader);
        let saved = Self { name, query: self.query.trim().into(), reader };
        change(indexer, list, |view, all| {
            saved.extent().select(view)?.ids(Some(Vec::new()))?;
            all.retain(|other| (&other.reader, &other.name) != (&saved.reader, &saved.name));
            if saved.name.is_empty() || saved.query.is_empty() {
                return Err(Error::BadArgument("it needs a name and a query".into()));
            }
            if all.len() >= MOST_OF_ALL
                || all.iter().filter(|it| it.reader == saved.reader).count() >= MOST
            {
                let limit =
                    format!("a reader may have {MOST} {list}, and all readers {MOST_OF_ALL}");
                return Err(Error::BadArgument(limit));
            }
            all.push(saved);
            Ok(())
        })
    }

    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        let reader = self.reader.clone();
        self.save(indexer, TRACKED)?;
        GetSubjects { reader }.run(indexer)
    }
}

impl Untrack {
    fn remove(&self, indexer: &Indexer, list: &str) -> Result<()> {
        let name = self.name.trim();
        change(indexer, list, |view, all| {
            let is_it = |saved: &Track| saved.name == name && saved.reader == self.reader;
            match all.iter().position(is_it) {
                Some(at) => {
                    all.remove(at);
                    Ok(())
                }
                None if list == MUTED => {
                    Err(Error::NotFound(format!("nothing is muted as {name:?}")))
                }
                None if view.subjects(indexer, &self.reader)?.iter().any(is_it) => {
                    Err(Error::BadArgument(format!(
                        "{name:?} is one of the `watch_words` in granule.toml: remove it there"
                    )))
                }
                None => Err(Error::NotFound(format!("no subject {name:?} is tracked"))),
            }
        })
    }

    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        self.remove(indexer, TRACKED)?;
        GetSubjects { reader: self.reader }.run(indexer)
    }
}

fn change(
    indexer: &Indexer,
    list: &str,
    change: impl FnOnce(&View, &mut Vec<Track>) -> Result<()>,
) -> Result<()> {
    indexer.write(|writer| {
        let all = indexer.view(|view| {
            let mut all = view.snapshot.kept(list)?;
            change(view, &mut all).map(|()| all)
        })?;
        writer.batch.put_blob(list, kept::json(&all));
        Ok(())
    })
}

impl GetSubjects {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        indexer.view(|view| view.subjects(indexer, &self.reader))
    }
}

impl Mute {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        let reader = self.0.reader.clone();
        self.0.save(indexer, MUTED)?;
        GetMutes(GetSubjects { reader }).run(indexer)
    }
}

impl Unmute {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        self.0.remove(indexer, MUTED)?;
        GetMutes(GetSubjects { reader: self.0.reader }).run(indexer)
    }
}

impl GetMutes {
    pub(crate) fn run(self, indexer: &Indexer) -> Result<Vec<Track>> {
        indexer.view(|view| view.mutes(&self.0.reader))
    }
}
