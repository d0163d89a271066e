//! The one request type of the CLI, the socket and the web page.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use crate::{
    admin::*,
    archive::Archive,
    corrections::*,
    document::{DocId, GranuleId},
    error::{Error, Result},
    experiments::{GetCorpus, GetModel, PutModel},
    index::{AddFrom, Added, Remove},
    mirror::{Forget, Forgotten, Index, Tally},
    reports::*,
    search::*,
};

/// Something that an [`Archive`] can be asked, and the type of its answer.
pub trait Ask: Into<Request> {
    /// What comes back.
    type Answer: Serialize + DeserializeOwned;

    #[doc(hidden)]
    fn answer(self, archive: &Archive) -> Result<Self::Answer>;
}

/// Who may make a request. Whoever has the page's link may query and correct, but may not name a
/// path, stop the daemon or rewrite the store.
#[derive(PartialEq)]
enum Access {
    Anyone,
    Owner,
}

macro_rules! requests {
    ($($(#[$attribute:meta])* $name:ident($request:ty) -> $answer:ty, on $part:ident, $access:ident;)*) => {
        /// Any request. In JSON it is an object of one entry, such as `{"show": {"id": "g45"}}`.
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Request {
            $(#[doc = concat!("See [`", stringify!($request), "`].")] $(#[$attribute])* $name($request),)*
        }

        impl Request {
            pub(crate) fn is_for_the_page(&self) -> bool {
                match self {
                    $(Self::$name(_) => Access::$access == Access::Anyone,)*
                }
            }
        }

        /// The answer is JSON.
        impl Ask for Request {
            type Answer = Box<RawValue>;

            fn answer(self, archive: &Archive) -> Result<Self::Answer> {
                let json = match self {
                    $(Self::$name(request) => serde_json::value::to_raw_value(&request.answer(archive)?),)*
                };
                json.map_err(|error| Error::Internal(format!("the answer cannot be written as JSON: {error}")))
            }
        }

        $(impl Ask for $request {
            type Answer = $answer;

            fn answer(self, archive: &Archive) -> Result<$answer> {
                self.run(&archive.$part)
            }
        }

        impl From<$request> for Request {
            fn from(request: $request) -> Self {
                Self::$name(request)
            }
        })*
    };
}

requests! {
    Index(Index) -> Tally, on mirror, Owner;
    Forget(Forget) -> Forgotten, on mirror, Owner;
    Stop(Stop) -> (), on indexer, Owner;
    Progress(GetProgress) -> Option<Progress>, on indexer, Anyone;
    Status(GetStatus) -> Status, on mirror, Anyone;
    Tree(GetTree) -> Node, on indexer, Anyone;
    Show(Show) -> Shown, on indexer, Anyone;
    Search(Search) -> Vec<Hit>, on indexer, Anyone;
    SearchWithTotal(SearchWithTotal) -> (Vec<Hit>, Total), on indexer, Anyone;
    Count(Count) -> Total, on indexer, Anyone;
    CountBy(CountBy) -> Vec<Facet>, on indexer, Anyone;
    Fields(GetFields) -> Vec<String>, on indexer, Anyone;
    Named(FindNamed) -> GranuleId, on indexer, Anyone;
    Undated(CountUndated) -> usize, on indexer, Anyone;
    Hot(GetHot) -> Hot, on indexer, Anyone;
    Log(GetLog) -> Vec<Logged>, on indexer, Anyone;
    Map(GetMap) -> Map, on indexer, Anyone;
    Volume(GetVolume) -> Volume, on indexer, Anyone;
    Timeline(GetTimeline) -> Timeline, on indexer, Anyone;
    Latest(GetLatest) -> Vec<Headline>, on indexer, Anyone;
    Digest(GetDigest) -> Digest, on indexer, Anyone;
    MarkRead(MarkRead) -> (), on indexer, Anyone;
    Similar(GetSimilar) -> Similar, on indexer, Anyone;
    Preview(Preview) -> Similar, on indexer, Anyone;
    Rename(Rename) -> Corrected, on indexer, Anyone;
    Move(Move) -> Corrected, on indexer, Anyone;
    Merge(Merge) -> Corrected, on indexer, Anyone;
    Pin(Pin) -> Corrected, on indexer, Anyone;
    Unfold(Unfold) -> Corrected, on indexer, Anyone;
    Undo(Undo) -> Corrected, on indexer, Anyone;
    MoveAll(MoveAll) -> Corrected, on indexer, Anyone;
    New(New) -> Corrected, on indexer, Anyone;
    NewTheme(NewTheme) -> Corrected, on indexer, Anyone;
    PreviewTheme(PreviewTheme) -> Gathered, on indexer, Anyone;
    Split(Split) -> Corrected, on indexer, Anyone;
    UndoEntry(UndoEntry) -> Corrected, on indexer, Anyone;
    Targets(GetTargets) -> Vec<Summary>, on indexer, Anyone;
    Track(Track) -> Vec<Track>, on indexer, Anyone;
    Untrack(Untrack) -> Vec<Track>, on indexer, Anyone;
    Subjects(GetSubjects) -> Vec<Track>, on indexer, Anyone;
    Mute(Mute) -> Vec<Track>, on indexer, Anyone;
    Unmute(Unmute) -> Vec<Track>, on indexer, Anyone;
    Mutes(GetMutes) -> Vec<Track>, on indexer, Anyone;
    Alerts(GetAlerts) -> Vec<Alert>, on indexer, Anyone;
    Topics(GetTopics) -> Vec<Topic>, on indexer, Anyone;
    #[doc(hidden)] Assign(AssignFrom) -> Vec<Assigned>, on indexer, Owner;
    Check(Check) -> Vec<String>, on indexer, Owner;
    Compact(Compact) -> Compacted, on indexer, Owner;
    Rebuild(Rebuild) -> (), on indexer, Owner;
    #[doc(hidden)] Add(AddFrom) -> Vec<(DocId, Added)>, on indexer, Owner;
    #[doc(hidden)] Remove(Remove) -> (), on indexer, Owner;
    #[doc(hidden)] Export(Export) -> (), on indexer, Owner;
    #[doc(hidden)] Backup(WriteBackup) -> Vec<String>, on indexer, Owner;
    #[doc(hidden)] Corpus(GetCorpus) -> (), on indexer, Owner;
    #[doc(hidden)] Model(GetModel) -> (), on indexer, Owner;
    #[doc(hidden)] PutModel(PutModel) -> (), on indexer, Owner;
}
