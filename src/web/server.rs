//! Listening on loopback, with bounds on connections, on headers and on the time to send them.

use std::{
    collections::VecDeque,
    convert::Infallible,
    io,
    net::{Ipv4Addr, TcpListener},
    sync::Arc,
    thread::{self, JoinHandle},
    time::Duration,
};

use http_body_util::{BodyExt, Full, Limited};
use hyper::{
    Request, Response,
    body::{Bytes, Incoming},
    server::conn::http1,
    service::service_fn,
};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::{task, time};

use super::{
    Address, api,
    guard::{self, Guard},
    lease::Lease,
    routes::{self, Reply},
};
use crate::{
    daemon::Connection,
    error::{Error, Result},
};

/// With the daemon's own clients, well under the usual limit of 1,024 open files.
const MAX_CONNECTIONS: usize = 128;
const MAX_HEADER_BYTES: usize = 64 << 10;
const MAX_BODY_BYTES: usize = 1 << 20;
/// How long a client may take over its headers, or its body, or stay idle between requests.
const PATIENCE: Duration = Duration::from_secs(10);
/// How often an idle server checks whether to close, and whether to let go of the store.
const TICK: Duration = Duration::from_millis(100);

/// Serves the page and its JSON API on a loopback port, until dropped.
pub struct Web {
    link: String,
    /// The thread serves while this lives.
    open: Option<crossbeam_channel::Sender<()>>,
    thread: Option<JoinHandle<()>>,
}

struct Site {
    guard: Guard,
    store: Lease,
}

/// A connection's task, and a count that is above 1 while one of its requests is being answered.
struct Client(task::AbortHandle, Arc<()>);

impl Web {
    /// With no port, it takes the last one, or else any that is free. Another port has another token.
    pub fn start(store: Connection, port: Option<u16>) -> Result<Self> {
        let saved = Address::saved(store.dir()).map_or_else(|| Address::new(0), Ok)?;
        let listen = || {
            let runtime = tokio::runtime::Builder::new_current_thread()
                .enable_all()
                .max_blocking_threads(MAX_CONNECTIONS)
                .build()?;
            let ports = port.map_or(vec![saved.port, 0], |port| vec![port]);
            let listener = TcpListener::bind(
                &Vec::from_iter(
                    ports
                        .into_iter()
                        .map(|port| std::net::SocketAddr::from((Ipv4Addr::LOCALHOST, port))),
                )[..],
            )?;
            listener.set_nonblocking(true)?;
            let listener =
                runtime.block_on(async { tokio::net::TcpListener::from_std(listener) })?;
            Ok::<_, io::Error>((listener.local_addr()?.port(), listener, runtime))
        };
        let (port, listener, runtime) = listen().map_err(|error| {
            Error::Unavailable(format!("cannot listen on port {}: {error}", port.unwrap_or(0)))
        })?;
        // Open tabs send the old token to whatever now has the old port.
        let address = if port == saved.port { saved } else { Address::new(port)? };
        address.save(store.dir())?;
        let site = Arc::new(Site { guard: Guard(address), store: Lease::new(store) });
        let (link, (open, closed)) = (site.guard.0.link(), crossbeam_channel::bounded(0));
        let is_open = move || closed.try_recv().is_err_and(|error| error.is_empty());
        let thread = thread::spawn(move || runtime.block_on(accept(listener, site, is_open)));
        Ok(Self { link, open: Some(open), thread: Some(thread) })
    }

    /// The page's address. It holds the secret token.
    pub fn link(&self) -> &str {
        &self.link
    }
}

impl Drop for Web {
    fn drop(&mut self) {
        self.open = None;
        let _ = self.thread.take().map(JoinHandle::join);
    }
}

async fn accept(listener: tokio::net::TcpListener, site: Arc<Site>, is_open: impl Fn() -> bool) {
    let mut clients = VecDeque::<Client>::new();
    while is_open() {
        let accepted = time::timeout(TICK, listener.accept()).await;
        clients.retain(|client| !client.0.is_finished());
        site.store.release_if_idle();
        let Ok(accepted) = accepted else { continue };
        // An error most likely means that there is no file descriptor left.
        if accepted.is_err() || clients.len() >= MAX_CONNECTIONS {
            let oldest_idle = clients.iter().position(|client| Arc::strong_count(&client.1) == 1);
            match oldest_idle.and_then(|nth| clients.remove(nth)) {
                Some(idle) => idle.0.abort(),
                None => {
                    time::sleep(TICK).await;
                    continue;
                }
            }
            task::yield_now().await;
        }
        let Ok((stream, _)) = accepted else { continue };
        let (site, busy) = (site.clone(), Arc::new(()));
        let mark = Arc::downgrade(&busy);
        let service = service_fn(move |request| respond(request, site.clone(), mark.upgrade()));
        let connection = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(PATIENCE)
            .max_buf_size(MAX_HEADER_BYTES)
            .title_case_headers(true)
            .half_close(true)
            .serve_connection(TokioIo::new(stream), service);
        clients.push_back(Client(task::spawn(connection).abort_handle(), busy));
    }
}

async fn respond(
    request: Request<Incoming>,
    site: Arc<Site>,
    _busy: Option<Arc<()>>,
) -> Result<Response<Full<Bytes>>, Infallible> {
    let (head, body) = request.into_parts();
    let Reply { status, media, body } = match site.guard.admit(&head) {
        Err(reason) => Reply::text(403, reason),
        Ok(route) => {
            match time::timeout(PATIENCE, Limited::new(body, MAX_BODY_BYTES).collect()).await {
                Err(_) => api::refusal(408, "the request took too long to arrive"),
                Ok(Err(_)) => api::refusal(413, "the request is over 1 MB"),
                // A thread each, so that a long query holds up no other.
                Ok(Ok(body)) => task::spawn_blocking(move || {
                    routes::reply(&route, &head, &body.to_bytes(), &site.store)
                })
                .await
                .unwrap_or_else(|_| Reply::text(500, "The request met a bug in granule.")),
            }
        }
    };
    let headers = guard::HEADERS.into_iter().chain([("Content-Type", media)]);
    let response = headers.fold(Response::builder().status(status), |response, (name, value)| {
        response.header(name, value)
    });
    Ok(response.body(body.into()).expect("the status and the headers are constants"))
}
