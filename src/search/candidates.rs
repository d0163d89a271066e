//! The documents that may have a phrase, from an index that has no positions.

use fixedbitset::FixedBitSet;

use crate::{
    error::Result,
    text::{self, is_han},
    vector::{TermId, Vocabulary},
    view::View,
};

/// Reading this many texts costs about as much as looking up the words that overlap a phrase's end.
const WORTH_NARROWING: usize = 400;

pub struct Candidates<'a> {
    pub view: &'a View<'a>,
    pub vocabulary: &'a Vocabulary,
}

impl Candidates<'_> {
    /// Those of `within` whose words could spell a phrase.
    pub fn of(&self, phrase: &str, within: &FixedBitSet) -> Result<FixedBitSet> {
        let (mut found, mut words) = (within.clone(), Vec::new());
        text::cut_spaced(phrase, &mut |word| words.push(word));
        for (nth, word) in words.iter().enumerate() {
            let mut terms = Vec::from_iter(self.vocabulary.id(&text::stem(word)));
            // An apostrophe or a dot ends a phrase, but not a term: "and i" is in "and i'm".
            for mark in ['\'', '.'] {
                let (head, tail) = (format!("{word}{mark}"), format!("{mark}{word}"));
                terms.extend(
                    (nth + 1 == words.len())
                        .then(|| self.vocabulary.containing(&head))
                        .into_iter()
                        .flatten(),
                );
                terms.extend(
                    (nth == 0).then(|| self.vocabulary.containing(&tail)).into_iter().flatten(),
                );
            }
            found = self.holding(terms, &found)?;
        }
        for thorough in [false, true] {
            for run in phrase.split(|c| !is_han(c)).filter(|run| !run.is_empty()) {
                if !thorough || found.count_ones(..) > WORTH_NARROWING {
                    found = self.spelling(run, &found, thorough)?;
                }
            }
        }
        Ok(found)
    }

    /// However a run of Chinese was cut, it is inside one word, or is a word's end, some whole words
    /// and a word's start. This follows every such path through the lattice. Hundreds of words end or
    /// start with any one character, so unless `thorough`, every document is taken to have one.
    fn spelling(&self, run: &str, within: &FixedBitSet, thorough: bool) -> Result<FixedBitSet> {
        let cuts: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
        let last = cuts.len() - 1;
        let mut reached = vec![within.clone()];
        for to in 1..=last {
            let mut here = FixedBitSet::with_capacity(within.len());
            for from in (0..to).filter(|&from| !reached[from].is_clear()) {
                let (part, open) = (&run[cuts[from]..cuts[to]], (from == 0, to == last));
                if !thorough && to == from + 1 && (open.0 || open.1) {
                    here.union_with(&reached[from]);
                    continue;
                }
                let fits = |term: &TermId| {
                    let word = self.vocabulary.word(*term);
                    (open.0 || word.starts_with(part)) && (open.1 || word.ends_with(part))
                };
                let mut terms = Vec::from_iter(self.vocabulary.id(part));
                if open.0 || open.1 {
                    terms.extend(self.vocabulary.containing(part).into_iter().filter(fits));
                }
                here.union_with(&self.holding(terms, &reached[from])?);
            }
            reached.push(here);
        }
        Ok(reached.swap_remove(last))
    }

    fn holding(&self, terms: Vec<TermId>, within: &FixedBitSet) -> Result<FixedBitSet> {
        let mut found = FixedBitSet::with_capacity(within.len());
        self.view.snapshot.for_each_posting_of(terms, |_, (id, _)| found.insert(id.index()))?;
        found.intersect_with(within);
        Ok(found)
    }
}
