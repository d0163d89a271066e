//! Runs the real program on a real folder and store.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{Child, Command, Output, Stdio},
    thread,
    time::{Duration, Instant},
};

use serde_json::Value;
use tempfile::TempDir;

/// A scratch folder that holds `in/`, for files, and `db/`, the store.
pub struct Sandbox {
    _dir: TempDir,
    pub root: PathBuf,
    pub db: PathBuf,
}

impl Sandbox {
    pub fn new() -> Self {
        let dir = tempfile::tempdir().unwrap();
        let root = dir.path().canonicalize().unwrap();
        fs::create_dir(root.join("in")).unwrap();
        Self { _dir: dir, db: root.join("db"), root }
    }

    /// A path in the folder of files.
    pub fn path(&self, name: impl AsRef<Path>) -> PathBuf {
        self.root.join("in").join(name)
    }

    pub fn write(&self, name: impl AsRef<Path>, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, content).unwrap();
        path
    }

    /// Writes records as JSON Lines.
    pub fn write_records(&self, name: &str, records: &[Value]) -> PathBuf {
        self.write(name, records.iter().map(|record| format!("{record}\n")).collect::<String>())
    }

    pub fn settings(&self, toml: &str) {
        fs::create_dir_all(&self.db).unwrap();
        fs::write(self.db.join("granule.toml"), toml).unwrap();
    }

    /// The program, run from the sandbox's root and in UTC.
    pub fn command(&self, args: &[&str]) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_granule"));
        command.current_dir(&self.root).env("GRANULE_DB", &self.db).env("TZ", "UTC").args(args);
        command
    }

    pub fn output(&self, args: &[&str]) -> Output {
        self.command(args).output().unwrap()
    }

    /// The standard output of a command that must succeed.
    #[track_caller]
    pub fn run(&self, args: &[&str]) -> String {
        let Output { status, stdout, stderr } = self.output(args);
        let stdout = String::from_utf8(stdout).unwrap();
        assert!(
            status.success(),
            "{args:?}: {status}\n{stdout}{}",
            String::from_utf8_lossy(&stderr)
        );
        stdout
    }

    /// The message of a command that must fail with exit code 2.
    #[track_caller]
    pub fn error(&self, args: &[&str]) -> String {
        let output = self.output(args);
        let message = String::from_utf8(output.stderr).unwrap();
        assert_eq!(output.status.code(), Some(2), "{args:?}: {message}");
        message
    }

    /// The lines that a command prints with `--json`.
    #[track_caller]
    pub fn json_lines(&self, args: &[&str]) -> Vec<Value> {
        self.run(&[args, &["--json"]].concat())
            .lines()
            .map(|line| serde_json::from_str(line).unwrap())
            .collect()
    }

    #[track_caller]
    pub fn json(&self, args: &[&str]) -> Value {
        serde_json::from_str(&self.run(&[args, &["--json"]].concat())).unwrap()
    }

    /// Indexes the folder of files, and returns the counts.
    #[track_caller]
    pub fn index(&self) -> Value {
        self.json(&["index", "in"])
    }

    /// Gives records to `index -`, and returns the counts and the notes.
    #[track_caller]
    pub fn add(&self, records: &[Value]) -> (Value, String) {
        let input = fs::File::open(self.write_records("../input.jsonl", records)).unwrap();
        let output = self.command(&["index", "-", "--json"]).stdin(input).output().unwrap();
        let notes = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.success(), "{notes}");
        (serde_json::from_slice(&output.stdout).unwrap(), notes)
    }

    /// The rows, with their texts, of a store that must pass `check`.
    #[track_caller]
    pub fn export(&self) -> Vec<Value> {
        self.run(&["check"]);
        self.json_lines(&["export", "--text"])
    }

    /// The status, once all changes so far are filed.
    #[track_caller]
    pub fn wait(&self) -> Value {
        self.json(&["status", "--wait"])
    }

    /// The hits, which may be none.
    #[track_caller]
    pub fn search(&self, query: &str) -> Vec<Value> {
        let output = self.output(&["search", "--json", query]);
        let hits: Vec<Value> = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!(output.status.code(), Some(i32::from(hits.is_empty())));
        hits
    }

    /// A daemon on the folder of files, which has caught up.
    pub fn watch(&self) -> Daemon {
        self.start(&["watch", "in"])
    }

    /// Starts a daemon with these arguments, and waits until it has caught up.
    pub fn start(&self, args: &[&str]) -> Daemon {
        self.start_command(&mut self.command(args))
    }

    pub fn start_command(&self, command: &mut Command) -> Daemon {
        let log = tempfile::NamedTempFile::new_in(&self.root).unwrap().keep().unwrap();
        let child =
            command.stdout(Stdio::from(log.0.try_clone().unwrap())).stderr(log.0).spawn().unwrap();
        let mut daemon = Daemon { child, log: log.1 };
        eventually("the daemon is up", || {
            assert!(
                daemon.child.try_wait().unwrap().is_none(),
                "the daemon ended: {}",
                daemon.log()
            );
            ["Watching.", "Serving."].iter().any(|ready| daemon.log().contains(ready))
        });
        daemon
    }
}

/// A running daemon, which is killed when dropped.
pub struct Daemon {
    pub child: Child,
    log: PathBuf,
}

impl Daemon {
    /// All that it has printed.
    pub fn log(&self) -> String {
        String::from_utf8_lossy(&fs::read(&self.log).unwrap()).into_owned()
    }

    /// Ends it with `granule stop`, which must be a clean end, and returns all that it printed.
    #[track_caller]
    pub fn stop(mut self, sandbox: &Sandbox) -> String {
        sandbox.run(&["stop"]);
        assert!(self.child.wait().unwrap().success(), "{}", self.log());
        self.log()
    }
}

impl Drop for Daemon {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

/// Waits for something that must come about. The limit only keeps a failure from hanging.
#[track_caller]
pub fn eventually(what: &str, mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(120), "gave up waiting until {what}");
        thread::sleep(Duration::from_millis(25));
    }
}

/// The one row whose file's name ends so.
#[track_caller]
pub fn row<'a>(rows: &'a [Value], name: &str) -> &'a Value {
    let found: Vec<_> = rows
        .iter()
        .filter(|row| row["source"].as_str().is_some_and(|source| source.ends_with(name)))
        .collect();
    assert_eq!(found.len(), 1, "rows from {name}");
    found[0]
}

/// The sample news that comes with the project.
pub fn fixtures() -> &'static str {
    concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/news")
}
