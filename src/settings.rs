//! `granule.toml`. No setting is required.

use std::{
    fs, io,
    num::{NonZeroU32, NonZeroUsize},
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    error::{AtPath, Error, Result},
    formats::{self, Columns, DateOrder},
    store::{self, BuiltSettings, BuiltWith, SETTINGS_FILE},
    text::{self, Analyzer, Words},
    tree::{self, Params},
    vector::Weights,
    zone::Zone,
};

const MAX_THREADS: usize = 64;
/// The settings that shape the tree, besides the word lists.
const TUNING: [&str; 3] = ["granularity", "weights", "experiment"];

/// The contents of a store's `granule.toml`. `docs/settings.md` describes each entry.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    /// Above 1, topics and events are finer; below 1, coarser.
    pub granularity: Option<f32>,
    /// Words and phrases to keep whole.
    pub dictionary: WordList,
    /// Words to leave out.
    pub stop_words: WordList,
    /// Queries that are followed as subjects.
    pub watch_words: Vec<String>,
    /// Files to pass over, in gitignore syntax.
    pub ignore: Vec<String>,
    /// How a date such as 01/02/2024 is read.
    pub date_order: Option<DateOrder>,
    /// The zone of the times that state none, in place of the one that the store has.
    pub timezone: Option<Zone>,
    /// The least time between a daemon's scans.
    pub scan_seconds: Option<NonZeroU32>,
    /// Threads that read and segment.
    pub threads: Option<NonZeroUsize>,
    /// Further names for the columns of tables.
    pub columns: Columns,
    /// How much more the words of a title, places and people count.
    pub weights: Weights,
    /// Switches for measuring the parts of the algorithm.
    pub experiment: Params,
    /// The [`TUNING`] settings, as far as they were given.
    #[serde(skip)]
    tuning: toml::Table,
}

/// Words, in the settings themselves or in a file.
#[derive(Clone, Deserialize)]
#[serde(untagged, expecting = "expected a list of words, or the name of a file with one a line")]
pub enum WordList {
    Listed(Vec<String>),
    /// Relative to the store's folder.
    File(PathBuf),
}

impl Default for WordList {
    fn default() -> Self {
        Self::Listed(Vec::new())
    }
}

impl WordList {
    /// The lines, and the file that holds them.
    fn read(&self, dir: &Path) -> Result<(Vec<String>, PathBuf)> {
        match self {
            Self::Listed(words) => Ok((words.clone(), dir.join(SETTINGS_FILE))),
            Self::File(name) => {
                let path = dir.join(name);
                Ok((read_text(&path).at(&path)?.lines().map(String::from).collect(), path))
            }
        }
    }
}

/// The settings that shape the vectors and the tree. A store is made by one throughout.
pub(crate) struct IndexConfig {
    pub analyzer: Analyzer,
    pub weights: Weights,
    pub params: Params,
    words: Words,
    tuning: toml::Table,
}

/// What a store needs before it can be used with an [`IndexConfig`].
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Staleness {
    Current,
    /// This release analyses text differently: the index is made again, and the tree stays.
    Terms,
    /// A person changed the settings: the tree is clustered again too.
    Tree,
}

impl IndexConfig {
    pub fn chosen(&self) -> BuiltSettings {
        BuiltSettings::Chosen {
            words: store::hash_of(&self.words),
            tuning: self.tuning.to_string(),
        }
    }

    pub fn staleness(&self, built: &BuiltWith) -> Staleness {
        let same = match &built.settings {
            BuiltSettings::Unset => return Staleness::Current,
            // Both under today's defaults, so that only a person's change makes a difference.
            BuiltSettings::Chosen { words, tuning } => {
                let same =
                    |then: Settings| (then.weights, then.params()) == (self.weights, self.params);
                *words == store::hash_of(&self.words) && toml::from_str(tuning).is_ok_and(same)
            }
            BuiltSettings::Hashed(hash) => {
                let Words { dictionary, stop } = &self.words;
                *hash == store::format_1_settings_hash(dictionary, stop, &self.tuning)
            }
        };
        match (same, built.analyzer == text::VERSION) {
            (false, _) => Staleness::Tree,
            (true, false) => Staleness::Terms,
            (true, true) => Staleness::Current,
        }
    }

    /// For a store that this release makes from nothing.
    pub fn built_now(&self) -> BuiltWith {
        BuiltWith { analyzer: text::VERSION, algorithm: tree::VERSION, settings: self.chosen() }
    }
}

impl Settings {
    /// Reads the settings of the store in `dir`.
    pub fn load(dir: &Path) -> Result<Self> {
        let path = dir.join(SETTINGS_FILE);
        let text = match read_text(&path) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            other => other.at(&path)?,
        };
        let settings = toml::from_str::<Self>(&text)
            .map_err(|error| error.to_string())
            .and_then(Self::in_range);
        let mut tuning: toml::Table = text.parse().unwrap_or_default();
        tuning.retain(|name, _| TUNING.contains(&name));
        Ok(Self { tuning, ..settings.map_err(|reason| Error::Settings { path, reason })? })
    }

    fn in_range(self) -> Result<Self, String> {
        let Weights { title, place, person } = self.weights;
        let limits = [
            ("granularity", self.granularity.unwrap_or(1.0), 0.1..=10.0),
            ("weights.title", title, 0.0..=100.0),
            ("weights.place", place, 0.0..=100.0),
            ("weights.person", person, 0.0..=100.0),
        ];
        match limits.iter().find(|(_, value, range)| !range.contains(value)) {
            Some((name, value, range)) => Err(format!(
                "{name} is {value}, and must be from {} to {}",
                range.start(),
                range.end()
            )),
            None => Ok(self),
        }
    }

    fn params(&self) -> Params {
        Params {
            granularity: self.granularity.unwrap_or(self.experiment.granularity),
            ..self.experiment
        }
    }

    pub(crate) fn config(&self, dir: &Path) -> Result<IndexConfig> {
        let (dictionary, path) = self.dictionary.read(dir)?;
        let words = Words { dictionary, stop: self.stop_words.read(dir)?.0 };
        let analyzer = Analyzer::new(&words)
            .map_err(|bad| Error::Settings { path, reason: bad.to_string() })?;
        Ok(IndexConfig {
            analyzer,
            weights: self.weights,
            params: self.params(),
            words,
            tuning: self.tuning.clone(),
        })
    }

    /// How files are to be read, in a store of this zone.
    pub fn reading(&self, extractor: Option<PathBuf>, zone: Zone) -> formats::Options {
        let (columns, date_order) = (self.columns.clone(), self.date_order);
        let extractor = extractor.map(formats::Extractor::new);
        formats::Options { columns, date_order, extractor, zone, ..Default::default() }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads
            .or(std::thread::available_parallelism().ok())
            .map_or(1, usize::from)
            .min(MAX_THREADS)
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    Ok(formats::decode(&fs::read(path)?))
}
