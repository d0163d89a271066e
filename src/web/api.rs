//! The JSON API: the requests of the CLI, but for those that a page has no business making.

use itertools::Itertools;
use serde::Serialize;
use serde_json::{Value, json};

use super::{lease::Lease, routes::Reply};
use crate::{
    error::{Error, ErrorKind, Result},
    request::Request,
};

pub fn reply(body: &[u8], store: &Lease) -> Reply {
    match serde_json::from_slice::<Request>(body) {
        Ok(request) if request.is_for_the_page() => {
            let sent = serde_json::from_slice(body).unwrap_or_default();
            match unknown_field(&sent, &json!(request)) {
                Some(message) => refusal(400, &message),
                None => answer(store.ask(request)),
            }
        }
        Ok(_) => refusal(403, "the page may only query and correct: use the command line for this"),
        Err(error) => refusal(400, &format!("the request cannot be read: {error}")),
    }
}

/// Compares what was sent with what was understood, since serde cannot deny unknown fields in a
/// struct that flattens another.
fn unknown_field(sent: &Value, understood: &Value) -> Option<String> {
    let known = understood.as_object()?;
    sent.as_object()?.iter().find_map(|(name, value)| match known.get(name) {
        Some(inner) => unknown_field(value, inner),
        // One that is empty is not written back.
        None if value == "" => None,
        None => {
            Some(format!("there is no field {name:?}; the fields are {}", known.keys().join(", ")))
        }
    })
}

pub fn answer(result: Result<impl Serialize>) -> Reply {
    let json =
        |answer| serde_json::to_string(&answer).map_err(|error| Error::Internal(error.to_string()));
    match result.and_then(json) {
        Ok(body) => Reply { status: 200, media: "application/json", body },
        Err(error) => failure(status(&error), &error),
    }
}

pub fn status(error: &Error) -> u16 {
    match error.kind() {
        ErrorKind::BadArgument => 400,
        ErrorKind::NotFound => 404,
        ErrorKind::Busy => 503,
        ErrorKind::Full => 507,
        ErrorKind::Damaged | ErrorKind::Other => 500,
    }
}

pub fn refusal(status: u16, message: &str) -> Reply {
    failure(status, &Error::BadArgument(message.into()))
}

fn failure(status: u16, error: &Error) -> Reply {
    Reply { status, ..answer(Ok(json!({ "error": error.to_string(), "kind": error.kind() }))) }
}
