//! `train` and `detect`.

use std::{
    io::{BufRead, BufReader},
    process::Stdio,
};

use serde_json::{Value, json};

use crate::{harness::*, news};

const AUTOENCODER: &[&str] = &["train", "autoencoder", "--layers", "30-16-8", "--rate", "0.05"];
const LDA2VEC: &[&str] = &["train", "lda2vec", "--topics", "3", "--sweeps", "30", "--epochs", "2"];

/// A report in the few words of its story.
fn report(story: usize, serial: usize) -> Value {
    let mut rng = fastrand::Rng::with_seed((100 * story + serial) as u64);
    let words: Vec<_> = (0..16).map(|_| news::word(10 * story + rng.usize(..7))).collect();
    json!({ "id": format!("{story}-{serial}"), "label": story, "time": format!("2024-05-{:02}", serial + 1), "text": words.join(" ") })
}

/// Three stories of eight reports.
fn stories() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write_records(
        "wire.jsonl",
        &(0..24).map(|nth| report(nth % 3, nth / 3)).collect::<Vec<_>>(),
    );
    sandbox.index();
    sandbox
}

#[test]
fn every_pairing_finds_the_stories_among_documents_seen_and_unseen() {
    let sandbox = stories();
    let trained = sandbox.json(AUTOENCODER);
    let error = |name: &str| trained[name].as_f64().unwrap();
    assert!(error("unseen_error") < error("mean_error"), "{trained}");
    assert_eq!(sandbox.json(AUTOENCODER), trained);
    assert_ne!(sandbox.json(&[AUTOENCODER, &["--seed", "2"]].concat()), trained);
    assert_eq!(
        sandbox.json(&[LDA2VEC, &["--dimensions", "8"]].concat()).as_array().unwrap().len(),
        3
    );

    // Compacting rewrites the models.
    sandbox.write_records(
        "wire.jsonl",
        &(0..30).rev().map(|nth| report(nth % 3, nth / 3)).collect::<Vec<_>>(),
    );
    sandbox.index();
    sandbox.run(&["compact"]);
    for encoder in ["tfidf", "autoencoder", "lda2vec"] {
        for method in ["single-pass", "edge", "sp-htd"] {
            let scores = sandbox.json_lines(&[
                "eval",
                "in/wire.jsonl",
                "--method",
                method,
                "--encoder",
                encoder,
            ]);
            assert_eq!(scores[0]["b_cubed"]["f1"], 1.0, "{method} on {encoder}");
        }
    }
}

#[test]
fn detect_lists_a_window_and_leaves_out_what_has_no_words() {
    let sandbox = stories();
    sandbox.write("blank.txt", "of the and");
    sandbox.index();
    let lines = sandbox.json_lines(&["detect", "--method", "sp-htd"]);
    assert_eq!(lines.len(), 25);
    assert_eq!(lines.iter().filter(|line| line["cluster"].is_null()).count(), 1);
    assert_eq!((&lines[0]["key"], &lines[0]["cluster"]), (&json!("0-0"), &json!(1)));

    let listing =
        sandbox.run(&["detect", "--since", "2024-05-02", "--until", "2024-05-03", "--top", "2"]);
    assert!(
        listing.starts_with("6 documents in 3 clusters") && listing.contains("1 smaller cluster"),
        "{listing}"
    );
    let listing = sandbox.run(&["detect", "--method", "sp-htd", "--subtopic-threshold", "1"]);
    assert!(listing.contains("and 5 more sub-topics"), "{listing}");
}

#[test]
fn mistakes_get_a_message() {
    let sandbox = stories();
    for (args, message) in [
        (&["detect", "--encoder", "lda2vec"][..], "run `granule train lda2vec`"),
        (&["detect", "--threshold", "NaN"], "from 0 to 1"),
        (&["detect", "--passes", "2"], "sp-htd"),
        (&["train", "autoencoder", "--layers", "9000-9000-9000"], "at most"),
        (&["train", "lda2vec", "--topics", "0"], "2 to 1,000"),
        (&["train", "lda2vec", "--documents", "0"], "at least 5 documents"),
    ] {
        assert!(sandbox.error(args).contains(message), "{args:?}");
    }
    sandbox.run(AUTOENCODER);
    sandbox.run(&["train", "clear"]);
    assert!(sandbox.error(&["detect", "--encoder", "autoencoder"]).contains("not trained yet"));
}

#[test]
fn lda2vec_starts_from_a_file_of_word_vectors() {
    let sandbox = stories();
    let args = [LDA2VEC, &["--vectors", "in/vectors"]].concat();
    let (a, b) = (news::word(0), news::word(1).to_uppercase());
    let train = |text: String| {
        sandbox.write("vectors", text);
        sandbox.output(&args)
    };
    let glove = train(format!("{a} 1 0 0.5\n{b} 0 1 -2e-1\n"));
    assert!(glove.status.success());
    let word2vec = train(format!("\u{feff}3 3\r\n{a} 1 0 0.5 \r\n{b} x 1 1 1\r\n{b} 0 1 -0.2\r\n"));
    assert_eq!(word2vec.stdout, glove.stdout);
    for (text, message) in
        [(format!("{a} 1 0 0\n{b} 1 NaN 0\n"), "line 2"), ("other 1 2\n".into(), "none of")]
    {
        assert!(String::from_utf8_lossy(&train(text).stderr).contains(message));
    }
}

#[test]
fn filing_goes_on_during_training_and_an_interruption_keeps_the_model() {
    let sandbox = stories();
    sandbox.run(AUTOENCODER);
    let detect =
        ["detect", "--encoder", "autoencoder", "--threshold", "0.99", "--until", "2024-06-01"];
    let _daemon = sandbox.watch();

    let endless = [AUTOENCODER, &["--epochs", "1000000000"]].concat();
    let mut training = sandbox.command(&endless).stderr(Stdio::piped()).spawn().unwrap();
    let mut progress = BufReader::new(training.stderr.take().unwrap()).lines();
    let started = progress.any(|line| line.unwrap().contains("fine-tuning 1/"));
    sandbox.write("late.txt", "A late report on the harbour.");
    let (filed, before) = (sandbox.wait(), sandbox.json_lines(&detect));
    training.kill().unwrap();
    training.wait().unwrap();
    assert!(started);
    assert_eq!(filed["documents"], 25);
    assert_eq!(sandbox.json_lines(&detect), before);
}
