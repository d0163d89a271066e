//! A document's raw term counts, which outlast any weighting.

use super::TermId;

/// How often one term occurs in a document.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Count {
    /// The term.
    pub term: TermId,
    /// Its occurrences in the text.
    pub body: u32,
    /// Its occurrences in the title.
    pub title: u32,
}

/// One document's counts, sorted by term.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Counts(Vec<Count>);

impl FromIterator<Count> for Counts {
    /// From counts of distinct terms, in any order.
    fn from_iter<I: IntoIterator<Item = Count>>(counts: I) -> Self {
        let mut counts: Vec<Count> = counts.into_iter().collect();
        counts.sort_unstable_by_key(|count| count.term);
        Self(counts)
    }
}

impl Counts {
    /// The counts in order of term.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Count> + '_ {
        self.0.iter().copied()
    }

    /// The number of distinct terms.
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// Whether the document has no term.
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Varints: the gap from the last term, doubled, plus one if counts follow. Most terms occur
    /// once in the body and so need none.
    pub fn to_bytes(&self) -> Vec<u8> {
        let mut bytes = Vec::with_capacity(3 * self.0.len());
        let mut last = 0;
        for &Count { term, body, title } in &self.0 {
            let counted = (body, title) != (1, 0);
            write(&mut bytes, term - last, counted);
            if counted {
                write(&mut bytes, body, title > 0);
            }
            if title > 0 {
                write(&mut bytes, title, false);
            }
            last = term;
        }
        bytes
    }

    /// Reads what [`to_bytes`](Self::to_bytes) wrote; none if the bytes are damaged.
    pub fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut counts: Vec<Count> = Vec::with_capacity(bytes.len() * 2 / 3);
        let (mut bytes, mut term) = (bytes.iter(), 0u32);
        while bytes.len() > 0 {
            let (gap, counted) = read(&mut bytes)?;
            let (body, titled) = if counted { read(&mut bytes)? } else { (1, false) };
            let title = if titled { read(&mut bytes)?.0 } else { 0 };
            term = term.checked_add(gap).filter(|_| gap > 0 || counts.is_empty())?;
            counts.push(Count { term, body, title });
        }
        Some(Self(counts))
    }
}

fn write(bytes: &mut Vec<u8>, number: u32, flag: bool) {
    let mut rest = u64::from(number) << 1 | u64::from(flag);
    while rest >= 0x80 {
        bytes.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    bytes.push(rest as u8);
}

fn read(bytes: &mut std::slice::Iter<u8>) -> Option<(u32, bool)> {
    let mut value = 0u64;
    for shift in [0, 7, 14, 21, 28] {
        let byte = bytes.next()?;
        value |= u64::from(byte & 0x7f) << shift;
        if byte & 0x80 == 0 {
            return Some((u32::try_from(value >> 1).ok()?, value & 1 == 1));
        }
    }
    None
}
