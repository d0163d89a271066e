//! What a granule is, and where a document is.

use serde::{Deserialize, Serialize};

use crate::document::{DocId, GranuleId, Span};

/// What a granule stands for. Themes hold themes and topics, and topics hold events.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Kind {
    /// A subject of this collection.
    #[default]
    Theme,
    /// One running story.
    Topic,
    /// One happening within a story.
    Event,
    /// A story that is, so far, a single happening.
    TopicEvent,
}

impl Kind {
    /// Whether it is the topic of its documents.
    pub fn is_topic(self) -> bool {
        matches!(self, Self::Topic | Self::TopicEvent)
    }

    /// Whether it is the event of its documents.
    pub fn is_event(self) -> bool {
        matches!(self, Self::Event | Self::TopicEvent)
    }

    /// Whether a granule of this kind may be the parent of one of that.
    pub fn may_hold(self, child: Self) -> bool {
        self == if child == Self::Event { Self::Topic } else { Self::Theme }
    }
}

/// A node of the tree. Its children and documents are those that name it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Granule {
    /// The granule above. The root is its own parent.
    pub parent: GranuleId,
    /// What it stands for.
    pub kind: Kind,
    /// The documents at or below it, reprints included.
    pub size: u32,
    /// Those that are not reprints.
    pub distinct: u32,
    /// When they were published; none if none has a date.
    pub span: Option<Span>,
    /// The terms whose mean weight most exceeds the parent's.
    pub keywords: Vec<String>,
    /// Typical documents, the centre first.
    pub exemplars: Vec<DocId>,
    /// Where it has both languages, those two are of the commoner, and these of the other.
    pub second: Option<Box<Second>>,
    /// The name that a person gave it.
    pub name: Option<String>,
    /// The last document when it was named. In a split, the name goes with most of those up to this.
    pub named_through: DocId,
    /// Whether a person has fixed it: it stays under its parent, and loses nothing.
    pub pinned: bool,
    /// Whether a person made it of examples, so that it holds what is like them.
    pub made: bool,
    /// The documents that a person moved here, and that have gone but may return.
    pub awaited: u32,
    /// The distinct texts that came or went since it was last examined.
    pub unexamined: u32,
    /// The same, since its keywords and exemplars were chosen.
    pub undescribed: u32,
    /// How often one of its exemplars has been removed or edited.
    pub edition: u32,
}

/// What describes a granule in its second language.
#[derive(Clone, Debug, PartialEq)]
pub struct Second {
    /// Whether that is Chinese.
    pub chinese: bool,
    /// As a granule's.
    pub keywords: Vec<String>,
    /// As a granule's.
    pub exemplars: Vec<DocId>,
}

impl Granule {
    /// The exemplars of both its languages.
    pub fn all_exemplars(&self) -> impl Iterator<Item = &DocId> {
        self.exemplars.iter().chain(self.second.iter().flat_map(|second| &second.exemplars))
    }

    /// A number that changes with the texts of its exemplars, and is no other granule's.
    pub fn version(&self, id: GranuleId) -> u64 {
        u64::from(id.0) << 32 | u64::from(self.edition)
    }

    /// Drops keywords, in either language.
    pub fn retain_keywords(&mut self, keep: impl Fn(&str) -> bool) {
        let second = self.second.iter_mut().map(|second| &mut second.keywords);
        second.chain([&mut self.keywords]).for_each(|words| words.retain(|word| keep(word)));
    }

    /// Whether a person's decision keeps it, even when it is empty.
    pub fn is_wanted(&self) -> bool {
        self.pinned || self.name.is_some() || self.awaited > 0
    }
}

/// Where a document is.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    /// The granule that holds it directly.
    pub granule: GranuleId,
    /// The original of which it is a reprint.
    pub duplicate_of: Option<DocId>,
    /// Whether a person put it there.
    pub pinned: bool,
    /// The document placed by a person that it followed there.
    pub follows: Option<DocId>,
    /// Whether a person has said that it is no reprint.
    pub unfolded: bool,
}

impl Place {
    /// Whether the automatic operations must leave the document where it is.
    pub(super) fn is_held(self) -> bool {
        self.pinned || self.follows.is_some()
    }
}
