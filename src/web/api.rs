//! The JSON API: the requests of the CLI, but for those that a page has no business making.

use std::io::Read;

use serde::Serialize;
use serde_json::json;

use super::{lease::Lease, routes::Reply};
use crate::{engine::Request, error::Result};

const MAX_REQUEST_BYTES: usize = 1 << 20;

pub fn reply(body: &mut dyn Read, store: &Lease) -> Reply {
    let mut bytes = Vec::new();
    let request = match body.take(MAX_REQUEST_BYTES as u64 + 1).read_to_end(&mut bytes) {
        Ok(length) if length > MAX_REQUEST_BYTES => {
            return failure(413, "the request is over 1 MB");
        }
        read => read.map_err(serde_json::Error::io).and_then(|_| serde_json::from_slice(&bytes)),
    };
    // A new kind of request is refused until it is listed here. None of these names a path, stops
    // the daemon or rewrites the store.
    match request {
        Ok(Request::Status(query)) => answer(store.ask(query)),
        Ok(Request::Progress(query)) => answer(store.ask(query)),
        Ok(Request::Tree(query)) => answer(store.ask(query)),
        Ok(Request::Show(query)) => answer(store.ask(query)),
        Ok(Request::Search(query)) => answer(store.ask(query)),
        Ok(Request::Log(query)) => answer(store.ask(query)),
        Ok(Request::Hot(query)) => answer(store.ask(query)),
        Ok(Request::Map(query)) => answer(store.ask(query)),
        Ok(Request::Volume(query)) => answer(store.ask(query)),
        Ok(Request::Timeline(query)) => answer(store.ask(query)),
        Ok(Request::Latest(query)) => answer(store.ask(query)),
        Ok(Request::Digest(query)) => answer(store.ask(query)),
        Ok(Request::Similar(query)) => answer(store.ask(query)),
        Ok(Request::Preview(query)) => answer(store.ask(query)),
        Ok(Request::Rename(correction)) => answer(store.ask(correction)),
        Ok(Request::Move(correction)) => answer(store.ask(correction)),
        Ok(Request::Merge(correction)) => answer(store.ask(correction)),
        Ok(Request::Pin(correction)) => answer(store.ask(correction)),
        Ok(Request::Undo(correction)) => answer(store.ask(correction)),
        Ok(_) => failure(403, "the page may only query and correct: use the command line for this"),
        Err(error) => failure(400, &format!("the request cannot be read: {error}")),
    }
}

pub fn answer(result: Result<impl Serialize>) -> Reply {
    match result.map(|answer| serde_json::to_string(&answer)) {
        Ok(Ok(body)) => Reply { status: 200, media: "application/json", body },
        Ok(Err(error)) => failure(500, &error.to_string()),
        Err(error) => failure(400, &error.to_string()),
    }
}

fn failure(status: u16, message: &str) -> Reply {
    Reply { status, ..answer(Ok(json!({ "error": message }))) }
}
