//! The page's server and the report, without a browser. `tests/browser` drives the page itself.

use std::{
    fs,
    io::{Read, Write},
    net::TcpStream,
};

use serde_json::{Value, json};

use crate::{harness::*, news};

/// The server that a test has started.
struct Site {
    process: Daemon,
    address: String,
    token: String,
}

impl Site {
    fn start(sandbox: &Sandbox, args: &[&str]) -> Self {
        let process = sandbox.start(args);
        let log = process.log();
        let link = log.lines().find_map(|line| line.strip_prefix("http://")).unwrap();
        let (address, token) = link.trim_end_matches('/').split_once('/').unwrap();
        assert!(address.starts_with("127.0.0.1:") && token.len() == 32, "{link}");
        Self { address: address.into(), token: token.into(), process }
    }

    /// The status, the headers and the body of the reply.
    fn send(&self, start: &str, headers: &str, body: &str) -> (u16, String, String) {
        let (mut stream, mut reply) = (TcpStream::connect(&self.address).unwrap(), String::new());
        write!(stream, "{start} HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Length: {}\r\n\r\n{body}", body.len()).unwrap();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head[9..12].parse().unwrap(), head.into(), body.into())
    }

    fn get(&self, route: &str) -> (u16, String) {
        let (status, _, body) = self.send(
            &format!("GET /{}/{route}", self.token),
            &format!("Host: {}", self.address),
            "",
        );
        (status, body)
    }

    fn api(&self, request: &Value) -> (u16, Value) {
        let (status, _, body) = self.send(
            &format!("POST /{}/api", self.token),
            &format!("Host: {}", self.address),
            &request.to_string(),
        );
        (status, serde_json::from_str(&body).unwrap())
    }
}

/// A daemon with its page, on a few stories.
fn watching() -> (Sandbox, Site) {
    let sandbox = Sandbox::new();
    sandbox.write_records("wire.jsonl", &news::wire(2, 2, 4));
    let site = Site::start(&sandbox, &["watch", "in", "--web"]);
    (sandbox, site)
}

#[test]
fn only_the_link_from_our_own_page_is_answered() {
    let (_sandbox, site) = watching();
    let (Site { address, token, .. }, status) = (&site, r#"{"status": {}}"#);
    let (api, host) = (format!("POST /{token}/api"), format!("Host: {address}"));
    let local = address.replace("127.0.0.1", "localhost");
    let cases = [
        (api.clone(), host.clone(), 200),
        (api.clone(), format!("{host}\r\nOrigin: http://{address}"), 200),
        (api.clone(), format!("Host: {local}\r\nOrigin: http://{local}"), 200),
        ("GET /".into(), host.clone(), 403),
        ("POST /api".into(), host.clone(), 403),
        (format!("POST /{}/api", "0".repeat(32)), host.clone(), 403),
        (format!("POST /{}/api", &token[..31]), host.clone(), 403),
        (api.clone(), format!("Host: {}", address.replace("127.0.0.1", "other.example")), 403),
        (api.clone(), "Host: localhost:1".into(), 403),
        (api.clone(), "Accept: */*".into(), 403),
        (api.clone(), format!("{host}\r\nOrigin: http://other.example"), 403),
        (api.clone(), format!("{host}\r\nOrigin: http://127.0.0.1:1"), 403),
        (api.clone(), format!("{host}\r\nOrigin: null"), 403),
        (format!("GET /{token}/api"), host.clone(), 405),
    ];
    for (start, headers, expected) in cases {
        let (code, head, body) = site.send(&start, &headers, status);
        assert_eq!(code, expected, "{start} {headers}");
        assert_eq!(body.contains("documents"), expected == 200);
        assert!(
            head.contains("default-src 'none'")
                && !head.contains("unsafe")
                && !body.contains(token)
        );
    }
}

#[test]
fn the_api_answers_as_the_cli_does_but_only_queries_and_corrects() {
    let (sandbox, site) = watching();
    assert_eq!(site.api(&json!({ "show": { "id": "d1" } })), (200, sandbox.json(&["show", "d1"])));
    let topic = &sandbox.export()[0]["topic"];
    assert_eq!(
        site.api(&json!({ "rename": { "granule": topic, "name": "港口" } })).1["granule"]["label"],
        "港口"
    );

    let file = sandbox.root.join("rows.jsonl");
    let requests = [
        granule::Request::from(granule::Index::new(std::slice::from_ref(&sandbox.root)).unwrap()),
        granule::Forget::new(&[sandbox.path("wire.jsonl")]).unwrap().into(),
        serde_json::from_value(json!({ "export": { "text": true, "to": file.as_os_str() } }))
            .unwrap(),
        granule::Stop {}.into(),
        granule::Compact {}.into(),
        granule::Rebuild {}.into(),
    ];
    for request in requests.map(|request| serde_json::to_value(request).unwrap()) {
        assert_eq!(site.api(&request).0, 403, "{request}");
    }
    for (request, status) in [
        (json!({ "show": { "id": "g999" } }), 404),
        (json!({ "sing": {} }), 400),
        (json!("x".repeat(1 << 20)), 413),
    ] {
        let (code, answer) = site.api(&request);
        assert!(code == status && answer["error"].is_string(), "{answer}");
    }
    assert!(!file.exists());
    assert_eq!(sandbox.wait()["documents"], 16);
    site.process.stop(&sandbox);
}

#[test]
fn sizes_trends_and_volumes_agree_with_the_documents_of_a_period() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    let (site, rows) = (Site::start(&sandbox, &["web"]), sandbox.export());
    let april = json!({ "since": "2024-04-01T00:00:00Z", "until": "2024-04-30T23:59:59Z" });
    let in_april: Vec<_> =
        rows.iter().filter(|row| row["time"].as_str().unwrap().starts_with("2024-04")).collect();
    let top = site.api(&json!({ "map": april })).1["top"].take();
    let themes = top["children"].as_array().unwrap();
    let tiles: Vec<_> = themes
        .iter()
        .flat_map(|theme| theme["children"].as_array().unwrap())
        .chain(themes)
        .collect();
    // A theme with documents in the period and no tile would otherwise go unnoticed.
    for theme in in_april.iter().map(|row| &row["theme"]).filter(|theme| !theme.is_null()) {
        assert!(themes.iter().any(|tile| tile["id"] == *theme), "{theme}");
    }
    for tile in &tiles {
        let held =
            in_april.iter().filter(|row| row["path"].as_array().unwrap().contains(&tile["id"]));
        assert_eq!(tile["documents"], held.count(), "{}", tile["label"]);
    }
    let flood = &sandbox.search("决堤")[0]["topic"];
    assert_eq!(tiles.iter().find(|tile| tile["id"] == *flood).unwrap()["trend"], "new");

    let volume = site.api(&json!({ "volume": april })).1;
    assert_eq!(volume["days"], 1);
    let mut total = 0;
    for bar in volume["bars"].as_array().unwrap() {
        let that_day = in_april
            .iter()
            .filter(|row| bar["since"] == row["time"].as_str().unwrap()[..10])
            .count();
        assert_eq!(bar["documents"], that_day, "{bar}");
        total += that_day;
    }
    assert!(in_april.len() > 10 && tiles.len() > themes.len());
    assert_eq!((total, &top["documents"]), (in_april.len(), &json!(in_april.len())));
    let page = site.get("?since=2024-04-01&until=2024-04-30").1;
    assert!(page.contains("决堤") && !page.contains("登陆"));
}

#[test]
fn every_view_works_on_a_store_of_any_size_and_explains_a_bad_address() {
    let sandbox = Sandbox::new();
    let site = Site::start(&sandbox, &["watch", "in", "--web"]);
    for count in [0, 1, 2, 5] {
        (0..count).for_each(|serial| {
            drop(sandbox.write(format!("{serial}.txt"), news::text(0, 0, serial)))
        });
        sandbox.wait();
        let routes = [
            "",
            "?since=2024-01-01&until=&n=0",
            "hot",
            "digest",
            "search",
            "search?q=a(&in=g0",
            "d1",
        ];
        for route in &routes[..routes.len() - usize::from(count == 0)] {
            assert_eq!(site.get(route).0, 200, "{route} of {count}");
        }
        for command in [&["digest"][..], &["timeline", "g0"], &["report", "--out", "report.html"]] {
            sandbox.run(command);
        }
    }
    for (route, status, reason) in [
        ("g999", 404, "no granule g999"),
        ("hot?since=soon", 400, "not a clear date"),
        ("in/0.txt", 404, "no such page"),
    ] {
        let (code, page) = site.get(route);
        assert!(code == status && page.contains(reason), "{route}: {page}");
    }
}

#[test]
fn markup_in_a_document_or_a_name_stays_text() {
    let sandbox = Sandbox::new();
    let markup = "\"><script>alert(1)</script>";
    let mut records = news::wire(2, 2, 4);
    for record in &mut records {
        record["title"] = format!("{markup} zebra").into();
        record["text"] = format!("{markup} {}", record["text"]).into();
    }
    sandbox.write_records("<script>.jsonl", &records);
    let site = Site::start(&sandbox, &["watch", "in", "--web"]);
    let topic = sandbox.export()[0]["topic"].as_str().unwrap().to_owned();
    sandbox.run(&["rename", &topic, markup]);
    sandbox.run(&["report", "--out", "report.html"]);
    let pages =
        ["", &topic, "d1", "digest", "search?q=zebra+%22%3E%3Cscript%3E", "?since=%3Cscript%3E"]
            .map(|route| site.get(route).1);
    for page in pages.iter().chain([&fs::read_to_string(sandbox.root.join("report.html")).unwrap()])
    {
        assert!(page.contains("&lt;script&gt;") && !page.contains("<script>"), "{page}");
    }
}

#[test]
fn the_page_shares_a_store_at_rest_with_commands_and_daemons() {
    let sandbox = Sandbox::new();
    assert!(sandbox.error(&["web"]).contains("no store"));
    sandbox.write("1.txt", "A zebra escaped.");
    sandbox.index();
    let site = Site::start(&sandbox, &["web"]);
    assert!(site.get("").1.contains("zebra"));
    assert!(
        sandbox
            .error(&["web", "--port", site.address.split_once(':').unwrap().1])
            .contains("cannot listen")
    );

    let revision = site.get("revision");
    sandbox.write("2.txt", "A walrus followed.");
    sandbox.index();
    assert_ne!(site.get("revision"), revision);
    sandbox.write("3.txt", "An okapi stayed.");
    let daemon = sandbox.watch();
    assert!(site.get("").1.contains("okapi"));
    daemon.stop(&sandbox);
    assert!(site.get("").1.contains("walrus"));
}

#[test]
fn a_report_is_self_contained_and_keeps_to_its_branch_and_period() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    let report = |args: &[&str]| {
        sandbox.run(&[&["report", "--out", "report.html"], args].concat());
        fs::read_to_string(sandbox.root.join("report.html")).unwrap()
    };
    let whole = report(&["--language", "en"]);
    for part in ["class=\"treemap\"", "Hot topics", "class=\"timeline\"", "青鸾", "Petrel", "禾源"]
    {
        assert!(whole.contains(part), "{part}");
    }
    assert!(
        !["src=", "<link", "<script", "url(", "http:", "https:", fixtures()]
            .iter()
            .any(|part| whole.contains(part))
    );
    assert_eq!(whole.matches("href=").count(), whole.matches("href=\"#").count());

    let branch =
        report(&[sandbox.search("青鸾")[0]["topic"].as_str().unwrap(), "--language", "zh"]);
    assert!(branch.contains("热点话题") && branch.contains("青鸾") && !branch.contains("Petrel"));
    let march = report(&["--since", "2024-03-01", "--until", "2024-03-31"]);
    assert!(march.contains("禾源") && !march.contains("登陆"));
    assert!(
        sandbox.error(&["report", "--out", "absent/report.html"]).contains("absent/report.html")
    );
}

#[test]
fn the_page_outlasts_idle_connections_huge_headers_and_odd_cookies() {
    let sandbox = Sandbox::new();
    let site = Site::start(&sandbox, &["watch", "in", "--web"]);
    let connect = || TcpStream::connect(&site.address).unwrap();
    let idle: Vec<_> = (0..300).map(|_| connect()).collect();
    assert_eq!(site.get("").0, 200);
    // The oldest made room, long before its time was up.
    assert_eq!((&idle[0]).read(&mut [0]).unwrap(), 0);

    let start = format!("GET /{}/", site.token);
    assert_eq!(site.send(&start, &format!("Host: {}\r\nCookie: 名字=值", site.address), "").0, 200);
    let (mut flood, mut reply) = (connect(), [0; 12]);
    let _ = write!(flood, "{start} HTTP/1.1\r\nCookie: {}", "x".repeat(65 << 10));
    flood.read_exact(&mut reply).unwrap();
    assert_eq!(&reply, b"HTTP/1.1 431");
}

#[test]
fn the_page_comes_back_after_a_lack_of_file_descriptors() {
    let sandbox = Sandbox::new();
    let site = Site::start(&sandbox, &["watch", "in", "--web"]);
    let daemon = rustix::process::Pid::from_child(&site.process.child);
    let few = rustix::process::Rlimit { current: Some(48), maximum: Some(48) };
    rustix::process::prlimit(Some(daemon), rustix::process::Resource::Nofile, few).unwrap();
    let idle: Vec<_> = (0..100).map(|_| TcpStream::connect(&site.address).unwrap()).collect();
    assert_eq!(site.get("style.css").0, 200);
    drop(idle);
    eventually("the page is back", || site.get("").0 == 200);
}

#[test]
fn a_link_outlives_a_restart_until_it_is_renewed() {
    let sandbox = Sandbox::new();
    sandbox.run(&["index", fixtures()]);
    let link = |arguments: &[&str]| {
        let mut command = sandbox.command(arguments);
        let mut server = command.stdout(std::process::Stdio::piped()).spawn().unwrap();
        let mut link = String::new();
        std::io::BufRead::read_line(
            &mut std::io::BufReader::new(server.stdout.take().unwrap()),
            &mut link,
        )
        .unwrap();
        assert_eq!(sandbox.json(&["status"])["link"], link.trim());
        server.kill().and_then(|()| server.wait()).unwrap();
        link.rsplit('/').nth(1).unwrap().to_owned()
    };
    let first = link(&["web"]);
    assert_eq!(link(&["web"]), first);
    assert_ne!(link(&["web", "--renew"]), first);
}

#[test]
fn a_page_that_has_to_move_to_another_port_has_a_new_token() {
    let (sandbox, Site { process, address, token }) = watching();
    process.stop(&sandbox);
    // If this fails, the port has been taken already.
    let _other = std::net::TcpListener::bind(&address);
    let moved = Site::start(&sandbox, &["watch", "in", "--web"]);
    assert!(moved.address != address && moved.token != token);
    assert_eq!(moved.get("").0, 200);
    assert_eq!(Site { token, ..moved }.get("").0, 403);
}
