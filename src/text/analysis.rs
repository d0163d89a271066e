//! Counts a document's terms.

use std::sync::Arc;

use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};
use xxhash_rust::xxh3::xxh3_64;

use super::{
    BadLine, Class, Fingerprint, WordHash, Words,
    capitals::capitalised,
    class::classify,
    is_han, noise, normalise,
    normalise::{is_garbled, unwrap_lines},
    segment::Segmenter,
    stem,
    tokens::{Cuts, Tokens},
};

/// Turns text into terms. It is cheap to make, and loads the Chinese dictionary on first need.
#[derive(Clone)]
pub struct Analyzer {
    segmenter: Arc<Segmenter>,
    /// The user's stop words, as terms.
    stop: FxHashSet<String>,
    /// The user's dictionary, which overrules the list of function words.
    kept: FxHashSet<String>,
}

/// The distinct terms of one document, in order of first appearance.
#[derive(Clone)]
pub struct Analysis {
    /// The terms, end to end.
    buffer: String,
    tallies: Vec<Tally>,
    segmenter: Arc<Segmenter>,
    /// The sketch by which reprints are found.
    pub fingerprint: Fingerprint,
    /// Where its Chinese was cut, from which its tokens can be made again.
    pub(crate) cuts: Vec<u8>,
    /// What the index takes.
    pub(crate) tokens: Tokens,
}

/// The first words of a text are its lead, which in news says what happened.
const LEAD_WORDS: usize = 100;

/// A word as it stands, and how often it does in the text, in the title, in the lead, and as a name.
type WordCount<'a> = (&'a str, WordHash, [u32; 4]);

#[derive(Clone, Copy)]
struct Tally {
    hash: WordHash,
    end: u32,
    counts: [u32; 4],
}

/// One distinct term of an [`Analysis`].
#[derive(Clone, Copy)]
pub struct Term<'a> {
    /// Normalised and stemmed.
    pub word: &'a str,
    /// How often it occurs in the text.
    pub body: u32,
    /// How often it occurs in the title.
    pub title: u32,
    segmenter: &'a Segmenter,
}

impl Term<'_> {
    /// Its kind. This consults the dictionary, so ask once per word of a vocabulary.
    pub fn class(&self) -> Class {
        classify(self.word, self.segmenter)
    }
}

impl Analysis {
    /// The distinct terms.
    pub fn terms(&self) -> impl Iterator<Item = Term<'_>> {
        (0..self.tallies.len()).map(|nth| self.term(nth))
    }

    pub(crate) fn term(&self, nth: usize) -> Term<'_> {
        let start = nth.checked_sub(1).map_or(0, |before| self.tallies[before].end);
        let Tally { end, counts: [body, title, ..], .. } = self.tallies[nth];
        let word = &self.buffer[start as usize..end as usize];
        Term { word, body, title, segmenter: &self.segmenter }
    }

    /// The same without their spellings: each one's hash, and the counts of a [`WordCount`].
    pub(crate) fn tallies(&self) -> impl ExactSizeIterator<Item = (WordHash, [u32; 4])> {
        self.tallies.iter().map(|tally| (tally.hash, tally.counts))
    }

    /// The number of words in the title and text, without function words.
    pub fn length(&self) -> u32 {
        self.tallies.iter().map(|tally| tally.counts[0] + tally.counts[1]).sum()
    }
}

impl Default for Analyzer {
    fn default() -> Self {
        Self::new(&Words::default()).expect("an empty dictionary has no bad line")
    }
}

impl Analyzer {
    /// An analyzer that honours the user's dictionary and stop list.
    pub fn new(words: &Words) -> Result<Self, BadLine> {
        let entries = words.entries()?;
        Ok(Self {
            stop: words.stop.iter().map(|word| stem(normalise(word).trim())).collect(),
            kept: entries.iter().map(|entry| entry.word.clone()).collect(),
            segmenter: Arc::new(Segmenter::new(entries)),
        })
    }

    /// Counts a document's terms. Function words, noise and garbled text can be found, but are not counted.
    pub fn analyze(&self, title: Option<&str>, text: &str) -> Analysis {
        let written = [text, title.unwrap_or_default()];
        let parts = [self.prepare(text), self.prepare(title.unwrap_or_default())];
        let expected = (text.len() / 8).min(4096);
        let mut slots = FxHashMap::with_capacity_and_hasher(expected, FxBuildHasher);
        let mut words: Vec<WordCount> = Vec::with_capacity(expected);
        let (mut tokens, mut sequences) =
            (Vec::with_capacity(2 * expected), [Vec::new(), Vec::new()]);
        let mut cuts = Cuts::default();
        for (part, text) in parts.iter().enumerate() {
            // Hashing first keeps its mispredicted branches out of the loop that counts.
            self.segmenter.cut(text, &mut |word| tokens.push((word, WordHash::of(word))));
            sequences[part].extend(tokens.iter().map(|(_, hash)| hash.bits()));
            let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
            cuts.add(text, tokens.iter().map(|(word, _)| offset(word)..offset(word) + word.len()));
            let mut noise = noise::find(text).into_iter().peekable();
            for (at, (word, hash)) in tokens.drain(..).enumerate() {
                let slot = *slots.entry(hash).or_insert(words.len() as u32) as usize;
                if slot == words.len() {
                    words.push((word, hash, [0; 4]));
                }
                let start = offset(word);
                while noise.next_if(|noise| noise.end <= start).is_some() {}
                if noise.peek().is_some_and(|noise| noise.start <= start) {
                    continue;
                }
                words[slot].2[part] += 1;
                words[slot].2[2] += u32::from(part == 0 && at < LEAD_WORDS);
            }
        }
        for word in written.into_iter().flat_map(capitalised) {
            slots.get(&WordHash::of(&word)).inspect(|&&slot| words[slot as usize].2[3] += 1);
        }
        // Of the body, without a title that it repeats; else of whatever there is.
        let ([body, title], bytes) =
            (&sequences, [xxh3_64(parts[0].as_bytes()) ^ xxh3_64(parts[1].as_bytes())]);
        let sequence = [body.strip_prefix(&title[..]).unwrap_or(body), title]
            .into_iter()
            .find(|words| !words.is_empty());
        let mut analysis = Analysis {
            buffer: String::with_capacity(7 * words.len()),
            tallies: Vec::with_capacity(words.len()),
            segmenter: self.segmenter.clone(),
            fingerprint: Fingerprint::new(sequence.unwrap_or(&bytes)),
            tokens: Tokens::of_parts(&parts, written, &cuts.bits),
            cuts: cuts.bits,
        };
        if !is_garbled(text) {
            self.tally(&words, &mut analysis);
        }
        analysis
    }

    /// Adds up the words that share a stem.
    fn tally(&self, words: &[WordCount], Analysis { buffer, tallies, .. }: &mut Analysis) {
        let spaced = words.iter().filter(|word| !word.0.starts_with(is_han) && word.0.len() > 1);
        let (is_foreign, mut stems) =
            (noise::foreign_function_words(spaced.map(|word| word.1)), FxHashMap::default());
        for &(word, hash, counts @ [body, title, ..]) in words {
            if body + title == 0 || !self.is_content(word, hash) || is_foreign(hash) {
                continue;
            }
            let mut add = |term: &str, hash| {
                (!self.stop.contains(term)).then(|| {
                    buffer.push_str(term);
                    tallies.push(Tally { hash, end: buffer.len() as u32, counts: [0; 4] });
                    tallies.len() - 1
                })
            };
            let slot = match word.starts_with(is_han) {
                true => add(word, hash),
                false => *stems
                    .entry(stem(word))
                    .or_insert_with_key(|term| add(term, WordHash::of(term))),
            };
            if let Some(tally) = slot.map(|slot| &mut tallies[slot]) {
                tally.counts.iter_mut().zip(counts).for_each(|(all, more)| *all += more);
            }
        }
    }

    /// The terms of a text in order, with repeats.
    pub fn sequence(&self, text: &str) -> Vec<String> {
        let mut terms = Vec::new();
        if !is_garbled(text) {
            self.segmenter.cut(&self.prepare(text), &mut |word| terms.extend(self.term(word)));
        }
        terms
    }

    /// The words of text that is already normalised, as slices of it, function words included.
    pub fn words<'a>(&self, normalised: &'a str) -> Vec<&'a str> {
        let mut words = Vec::new();
        self.segmenter.cut(normalised, &mut |word| words.push(word));
        words
    }

    /// The term under which a normalised word is counted; none for a function word or a stop word.
    pub fn term(&self, word: &str) -> Option<String> {
        self.is_content(word, WordHash::of(word))
            .then(|| stem(word))
            .filter(|term| !self.stop.contains(term))
    }

    /// Whether a normalised word could name something: it is not plainly a verb or an adverb.
    pub fn may_name(&self, word: &str) -> bool {
        if !word.starts_with(super::is_han) {
            return !(word.len() > 4 && (word.ends_with("ed") && !word.ends_with("eed")));
        }
        !matches!(&self.segmenter.jieba().tag(word, false)[..], [only] if matches!(only.tag, "v" | "d" | "vd" | "ad" | "p"))
    }

    /// Whether jieba made up a normalised word, and so may have cut it in the wrong place.
    pub fn is_guess(&self, word: &str) -> bool {
        word.starts_with(is_han) && !self.segmenter.jieba().has_word(word)
    }

    fn is_content(&self, word: &str, hash: WordHash) -> bool {
        !hash.is_function_word() || self.kept.contains(word)
    }

    fn prepare(&self, text: &str) -> String {
        self.segmenter.respace(unwrap_lines(normalise(text)))
    }
}
