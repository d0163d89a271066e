//! Listening on loopback.

use std::{
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use crossbeam_channel::{Sender, bounded};
use tiny_http::{Header, Request, Response};

use super::{
    guard::{self, Guard},
    lease::Lease,
    routes::{self, Reply},
};
use crate::{
    daemon::Connection,
    error::{Error, Result},
};

/// How often an idle server checks whether to let go of the store.
const TICK: Duration = Duration::from_millis(500);

/// Serves the page and its JSON API on a loopback port, until dropped.
pub struct Web {
    link: String,
    http: Arc<tiny_http::Server>,
    closing: Sender<()>,
    acceptor: Option<JoinHandle<()>>,
}

impl Web {
    /// Port 0 is any that is free.
    pub fn start(store: Connection, port: u16) -> Result<Self> {
        let refused = |error: &dyn std::fmt::Display| {
            Error::Refused(format!("cannot listen on port {port}: {error}"))
        };
        let listener =
            TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(|error| refused(&error))?;
        let guard = Guard::new(listener.local_addr().map_err(|error| refused(&error))?.port())?;
        let http = Arc::new(
            tiny_http::Server::from_listener(listener, None).map_err(|error| refused(&error))?,
        );
        let (link, site, (closing, closed)) =
            (guard.link(), Arc::new((guard, Lease::new(store))), bounded(1));
        let acceptor = thread::spawn({
            let http = http.clone();
            move || {
                while closed.is_empty()
                    && let Ok(next) = http.recv_timeout(TICK)
                {
                    if let Some(request) = next {
                        let site = site.clone();
                        // A thread each, so that a slow client or a long query holds up no other.
                        let _ = thread::Builder::new()
                            .spawn(move || respond(request, &site.0, &site.1));
                    }
                    site.1.release_if_idle();
                }
            }
        });
        Ok(Self { link, http, closing, acceptor: Some(acceptor) })
    }

    /// The page's address. It holds the secret token.
    pub fn link(&self) -> &str {
        &self.link
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        let _ = self.closing.send(());
        self.http.unblock();
        let _ = self.acceptor.take().map(JoinHandle::join);
    }
}

fn respond(mut request: Request, guard: &Guard, store: &Lease) {
    let Reply { status, media, body } = match guard.admit(&request) {
        Ok(route) => routes::reply(&route, &mut request, store),
        Err(reason) => Reply::text(403, reason),
    };
    let mut response =
        Response::from_data(body).with_status_code(status).with_chunked_threshold(usize::MAX);
    for (name, value) in guard::HEADERS.into_iter().chain([("Content-Type", media)]) {
        response
            .add_header(Header::from_bytes(name, value).expect("the headers are ASCII constants"));
    }
    // A browser that has moved on needs no answer.
    let _ = request.respond(response);
}
