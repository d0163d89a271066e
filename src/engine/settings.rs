//! `granule.toml`. No setting is required.

use std::{
    fs, io,
    num::NonZeroUsize,
    path::{Path, PathBuf},
};

use serde::Deserialize;

use crate::{
    error::{AtPath, Error, Result},
    formats::{self, Columns, DateOrder},
    store::{self, SETTINGS_FILE},
    text::{Analyzer, Words},
    tree::Params,
    vector::Weights,
};

/// Raise this when a release analyses the same text differently, so that stores are re-weighed.
const ANALYSIS_VERSION: u32 = 1;

/// The contents of a store's `granule.toml`. `docs/settings.md` describes each entry.
#[derive(Clone, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// Above 1, topics and events are finer; below 1, coarser.
    pub granularity: Option<f32>,
    /// Words and phrases to keep whole.
    pub dictionary: WordList,
    /// Words to leave out.
    pub stop_words: WordList,
    /// Words whose topics come first in a digest.
    pub watch_words: Vec<String>,
    /// Files to pass over, in gitignore syntax.
    pub ignore: Vec<String>,
    /// How a date such as 01/02/2024 is read.
    pub date_order: Option<DateOrder>,
    /// Threads that read and segment.
    pub threads: Option<NonZeroUsize>,
    /// Further names for the columns of tables.
    pub columns: Columns,
    /// How much more the words of a title, places and people count.
    pub weights: Weights,
    /// Switches for measuring the parts of the algorithm.
    pub experiment: Params,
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

/// The settings that shape the vectors and the tree. A store is made by one shape throughout.
pub(crate) struct Shape {
    pub analyzer: Analyzer,
    pub weights: Weights,
    pub params: Params,
    pub digest: u64,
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
        settings.map_err(|reason| Error::Settings { path, reason })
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

    pub(crate) fn shape(&self, dir: &Path) -> Result<Shape> {
        let (dictionary, path) = self.dictionary.read(dir)?;
        let words = Words { dictionary, stop: self.stop_words.read(dir)?.0 };
        let analyzer = Analyzer::new(&words)
            .map_err(|bad| Error::Settings { path, reason: bad.to_string() })?;
        let mut params = self.experiment;
        params.granularity = self.granularity.unwrap_or(params.granularity);
        let digest = store::digest(&(
            ANALYSIS_VERSION,
            &words.dictionary,
            &words.stop,
            &self.weights,
            &params,
        ));
        Ok(Shape { analyzer, weights: self.weights, params, digest })
    }

    /// How files are to be read.
    #[doc(hidden)]
    pub fn reading(&self, extractor: Option<PathBuf>) -> formats::Options {
        formats::Options { columns: self.columns.clone(), date_order: self.date_order, extractor }
    }

    pub(crate) fn threads(&self) -> usize {
        self.threads.or(std::thread::available_parallelism().ok()).map_or(1, usize::from).min(64)
    }
}

fn read_text(path: &Path) -> io::Result<String> {
    Ok(formats::decode(&fs::read(path)?))
}
