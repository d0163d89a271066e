//! A document's raw term counts, which outlast any weighting.

use super::{
    TermId,
    varint::{read, write},
};

/// How often one term occurs in a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The term.
    pub term: TermId,
    /// Its occurrences in the text.
    pub body: u32,
    /// Its occurrences in the title.
    pub title: u32,
    /// Those in the text that are among its first words.
    pub lead: u32,
    /// Whether the document writes it as a name, with a capital within a sentence.
    pub capitalised: bool,
}

impl Count {
    /// Whether the term is in the title or the lead.
    pub fn is_prominent(self) -> bool {
        self.title + self.lead > 0
    }
}

/// One document's counts, sorted by term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts {
    counted: Vec<Count>,
}

impl FromIterator<Count> for Counts {
    /// From counts of distinct terms, in any order.
    fn from_iter<I: IntoIterator<Item = Count>>(counts: I) -> Self {
        let mut counts: Vec<Count> = counts.into_iter().collect();
        radsort::sort_by_key(&mut counts, |count| count.term);
        Self { counted: counts }
    }
}

impl Counts {
    /// The counts in order of term.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Count> + Clone + '_ {
        self.counted.iter().copied()
    }

    /// The count of one term.
    pub fn of(&self, term: TermId) -> Option<Count> {
        Some(self.counted[self.counted.binary_search_by_key(&term, |count| count.term).ok()?])
    }

    /// The number of distinct terms.
    pub fn len(&self) -> usize {
        self.counted.len()
    }

    /// Whether the document has no term.
    pub fn is_empty(&self) -> bool {
        self.counted.is_empty()
    }

    /// The number of words in the title and text, without function words.
    pub fn length(&self) -> u32 {
        self.iter().map(|count| count.body + count.title).sum()
    }

    /// The counts of the title alone.
    pub fn headline(&self) -> Self {
        self.iter()
            .filter(|count| count.title > 0)
            .map(|count| Count { body: 0, lead: 0, ..count })
            .collect()
    }

    /// Takes away the occurrences of a part of the document.
    pub fn subtract(&mut self, part: impl Iterator<Item = Count>) {
        for less in part {
            let Ok(at) = self.counted.binary_search_by_key(&less.term, |count| count.term) else {
                continue;
            };
            let Count { body, title, lead, .. } = &mut self.counted[at];
            (*body, *title) = (body.saturating_sub(less.body), title.saturating_sub(less.title));
            *lead = (*lead).min(*body);
        }
        self.counted.retain(|count| count.body + count.title > 0);
    }

    /// Varints: for each term, the gap from the last, flagged if counts follow. Most terms occur once
    /// in the body and so need none.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(3 * self.counted.len());
        let mut last = 0;
        for &Count { term, body, title, lead, capitalised } in &self.counted {
            let counted = (body, title, lead) != (1, 0, 0) || capitalised;
            write(&mut bytes, term - last, counted);
            if counted {
                write(&mut bytes, 2 * body + u32::from(capitalised), title + lead > 0);
            }
            if title + lead > 0 {
                write(&mut bytes, lead, title > 0);
            }
            if title > 0 {
                write(&mut bytes, title, false);
            }
            last = term;
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote; none if the bytes are damaged.
    pub fn from_bytes(mut bytes: &[u8]) -> Option<Self> {
        let mut counts: Vec<Count> = Vec::with_capacity(bytes.len() * 2 / 3);
        let mut term = 0u32;
        while !bytes.is_empty() {
            let (gap, counted) = read(&mut bytes)?;
            let (body, prominent) = if counted { read(&mut bytes)? } else { (2, false) };
            let (body, capitalised) = (body / 2, body % 2 == 1);
            let (lead, titled) = if prominent { read(&mut bytes)? } else { (0, false) };
            let title = if titled { read(&mut bytes)?.0 } else { 0 };
            term = term.checked_add(gap).filter(|_| gap > 0 || counts.is_empty())?;
            counts.push(Count { term, body, title, lead, capitalised });
        }
        Some(Self { counted: counts })
    }
}
