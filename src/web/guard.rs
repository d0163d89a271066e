//! Who may ask: someone who has the link, from no page but ours.

use constant_time_eq::constant_time_eq;
use hyper::http::request::Parts as Request;

use super::Address;

/// Sent with every reply. No script or style runs but our two files, and nothing is fetched from elsewhere.
pub const HEADERS: [(&str, &str); 5] = [
    (
        "Content-Security-Policy",
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; \
         form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    ),
    ("Referrer-Policy", "same-origin"),
    ("Cross-Origin-Resource-Policy", "same-origin"),
    ("X-Content-Type-Options", "nosniff"),
    ("Cache-Control", "no-store"),
];

/// The token is the first step of every path. A cookie would be sent to every other port too.
pub struct Guard(pub Address);

impl Guard {
    /// What follows the token in the request's URL, or why it is refused.
    pub fn admit(&self, request: &Request) -> Result<String, &'static str> {
        // Another site can point its own name at this machine, and is then known by that name.
        let host = header(request, "Host")
            .filter(|host| self.is_ours(host))
            .ok_or("The Host is not this machine.")?;
        if header(request, "Origin")
            .is_some_and(|origin| origin.strip_prefix("http://") != Some(host))
        {
            return Err("The request comes from another site.");
        }
        match request
            .uri
            .path_and_query()
            .map_or("", |url| url.as_str())
            .strip_prefix('/')
            .and_then(|path| path.split_once('/'))
        {
            Some((token, route)) if constant_time_eq(token.as_bytes(), self.0.token.as_bytes()) => {
                Ok(route.into())
            }
            _ => Err(
                "Open the whole link that granule printed. It changes at each start.\n请打开 granule 输出的完整链接。每次启动后链接都会改变。",
            ),
        }
    }

    fn is_ours(&self, host: &str) -> bool {
        let (name, port) = host.split_once(':').unwrap_or((host, "80"));
        matches!(name, "127.0.0.1" | "localhost") && port.parse() == Ok(self.0.port)
    }
}

pub fn header<'a>(request: &'a Request, name: &'static str) -> Option<&'a str> {
    // One that is not ASCII is there all the same, and matches nothing.
    request.headers.get(name).map(|value| value.to_str().unwrap_or("?"))
}
