//! The one request type of the CLI, the socket and the web page.

use serde::{Deserialize, Serialize, de::DeserializeOwned};
use serde_json::value::RawValue;

use super::*;
use crate::error::{Error, Result};

/// Something that an [`Archive`] can be asked, and the type of its answer.
pub trait Ask: Into<Request> {
    /// What comes back.
    type Answer: Serialize + DeserializeOwned;

    /// Does the work. Callers use [`Archive::ask`].
    fn run(self, archive: &Archive) -> Result<Self::Answer>;
}

macro_rules! requests {
    ($($name:ident($request:ty),)*) => {
        /// Any request. In JSON it is an object of one entry, such as `{"show": {"id": "g45"}}`.
        #[derive(Serialize, Deserialize)]
        #[serde(rename_all = "snake_case")]
        #[non_exhaustive]
        pub enum Request {
            $(#[doc = concat!("See [`", stringify!($request), "`].")] $name($request),)*
        }

        impl Request {
            /// The answer, as JSON.
            pub fn answer(self, archive: &Archive) -> Result<Box<RawValue>> {
                let json = match self {
                    $(Self::$name(request) => serde_json::value::to_raw_value(&request.run(archive)?),)*
                };
                json.map_err(|error| Error::Refused(format!("the answer cannot be written as JSON: {error}")))
            }
        }

        $(impl From<$request> for Request {
            fn from(request: $request) -> Self {
                Self::$name(request)
            }
        })*
    };
}

requests! {
    Index(Index),
    Forget(Forget),
    Stop(Stop),
    Progress(GetProgress),
    Status(GetStatus),
    Tree(GetTree),
    Show(Show),
    Search(Search),
    Hot(GetHot),
    Corpus(GetCorpus),
    Model(GetModel),
    PutModel(PutModel),
    Log(GetLog),
    Map(GetMap),
    Volume(GetVolume),
    Timeline(GetTimeline),
    Latest(GetLatest),
    Digest(GetDigest),
    MarkRead(MarkRead),
    Similar(GetSimilar),
    Preview(Preview),
    Rename(Rename),
    Move(Move),
    Merge(Merge),
    Pin(Pin),
    Undo(Undo),
    Export(Export),
    Check(Check),
    Compact(Compact),
    Rebuild(Rebuild),
    Backup(WriteBackup),
}
