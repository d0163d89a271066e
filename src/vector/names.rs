//! Who and where a document is about. Look-alike reports agree in their common words and differ in
//! their names (Kumaran and Allan, 2005).

use super::TermId;

const KEPT: usize = 8;
/// The names that another report of the same story would be sure to mention one of.
const MAIN: usize = 2;

/// A document's heaviest names of places and people, the heaviest first, as hashes. 0 is none.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Names(pub [u16; KEPT]);

impl FromIterator<TermId> for Names {
    fn from_iter<I: IntoIterator<Item = TermId>>(terms: I) -> Self {
        let mut names = [0; KEPT];
        for (name, term) in names.iter_mut().zip(terms) {
            *name = (term % u32::from(u16::MAX)) as u16 + 1;
        }
        Self(names)
    }
}

impl Names {
    /// Whether each has names, and neither has one of the other's main ones.
    #[inline]
    pub fn differ(&self, other: &Self) -> bool {
        let mentions = |names: &Self, of: &Self| {
            // With no early exit, these compile to a few vector compares.
            let has = |name: u16| {
                (name != 0) & names.0.iter().fold(false, |any, own| any | (*own == name))
            };
            of.0[..MAIN].iter().fold(false, |any, name| any | has(*name))
        };
        (self.0[0] != 0) & (other.0[0] != 0) & !mentions(self, other) & !mentions(other, self)
    }
}
