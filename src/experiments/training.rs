//! Training the encoders on a corpus.

use std::{
    fs::File,
    io::{BufRead, BufReader},
    path::Path,
};

use encoding_rs_io::DecodeReaderBytesBuilder;
use rustc_hash::{FxHashMap, FxHashSet};

use super::Corpus;
use crate::{
    error::{AtPath, Error, Result},
    methods::encode::{
        self, Lexicon, Observer,
        autoencoder::{self, Autoencoder, Report},
        lda2vec::{self, Lda2Vec, Topic},
    },
    text,
};

const TOPIC_WORDS: usize = 10;

fn refused(error: encode::Error) -> Error {
    Error::BadArgument(error.to_string())
}

impl Corpus {
    /// Trains an autoencoder on the documents' vectors.
    pub fn train_autoencoder(
        &self,
        options: &autoencoder::Options,
        observer: Observer,
    ) -> Result<(Autoencoder, Report)> {
        Autoencoder::train(&self.weighted(), options, observer).map_err(refused)
    }

    /// Trains LDA2Vec on a corpus that has its texts, and lists the topics. A file of word
    /// `vectors` to start from also sets the dimensions.
    pub fn train_lda2vec(
        &self,
        mut options: lda2vec::Options,
        vectors: Option<&Path>,
        observer: Observer,
    ) -> Result<(Lda2Vec, Vec<Topic>)> {
        let documents = self.sequences();
        let start = vectors
            .map(|path| self.read_vectors(path, &options.lexicon(&documents)))
            .transpose()?
            .unwrap_or_default();
        options.dimensions = start.first().map_or(options.dimensions, |(_, vector)| vector.len());
        let model = Lda2Vec::train(&documents, &start, &options, observer).map_err(refused)?;

        let holders: FxHashMap<_, _> = documents
            .iter()
            .enumerate()
            .flat_map(|(nth, words)| words.iter().map(move |word| (word, nth)))
            .collect();
        let mut topics = model.topics(TOPIC_WORDS);
        for topic in &mut topics {
            topic.words = topic
                .words
                .iter()
                .filter_map(|word| self.written_form(word, *holders.get(word)?))
                .collect();
        }
        Ok((model, topics))
    }

    /// Reads the text format of word2vec and GloVe, a line at a time, as such files run to gigabytes.
    /// Of words that share a term the first is kept, which by custom is the commonest.
    fn read_vectors(&self, path: &Path, wanted: &Lexicon) -> Result<Vec<(String, Vec<f32>)>> {
        let file =
            DecodeReaderBytesBuilder::new().strip_bom(true).build(File::open(path).at(path)?);
        let (mut vectors, mut seen, mut width) = (Vec::new(), FxHashSet::default(), None);
        let fault = |fault: &str| Error::BadArgument(format!("{}: {fault}", path.display()));
        for (nth, line) in BufReader::new(file).split(b'\n').enumerate() {
            let line = line.at(path)?;
            let line = String::from_utf8_lossy(&line);
            let fields: Vec<_> = line.split_ascii_whitespace().collect();
            let Some((word, numbers)) = fields.split_first() else { continue };
            // word2vec starts with the number of words and of dimensions.
            if nth == 0 && numbers.len() == 1 {
                continue;
            }
            let width = *width.get_or_insert(numbers.len());
            // A word with spaces in it, as GloVe has, is no term of ours.
            let phrase = numbers.len() > width && numbers[0].parse::<f32>().is_err();
            let term = self
                .analyzer
                .term(&text::normalise(word))
                .filter(|term| !phrase && wanted.number(term).is_some());
            if let Some(term) = term.filter(|term| seen.insert(term.clone())) {
                let vector: Option<Vec<f32>> = numbers
                    .iter()
                    .map(|number| number.parse().ok().filter(|number: &f32| number.is_finite()))
                    .collect();
                let vector = vector.filter(|vector| vector.len() == width);
                vectors.push((
                    term,
                    vector.ok_or_else(|| {
                        fault(&format!("line {} is not a word and {width} numbers", nth + 1))
                    })?,
                ));
            }
        }
        match vectors.is_empty() {
            true => Err(fault(
                "it has none of the documents' words. It must be UTF-8 text: on each line, a word and its numbers",
            )),
            false => Ok(vectors),
        }
    }
}
