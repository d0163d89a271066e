//! `export`.

use std::{
    collections::BTreeSet,
    io::{self, BufWriter, IsTerminal, Write},
};

use anyhow::bail;
use clap::{Args, ValueEnum};
use itertools::Itertools;

use super::{Context, Exit, Outcome, names::Named, period::Filter, render, tables};
use crate::{Details, DocId, GetFields, reports::Row, store::OWN_FIELDS};

const COLUMNS: &str = "id source key title time path theme topic event duplicate_of text theme_label \
                       topic_label event_label row outlet author url group";

/// Print a row for each document, with its place in the tree
#[derive(Args)]
#[command(
    after_help = "Examples:\n  granule export > rows.jsonl\n  granule export --format csv --text --query 台风 > rows.csv"
)]
pub struct Export {
    /// Include each document's text
    #[arg(long)]
    text: bool,
    /// Only documents at or below this granule
    #[arg(long = "in", visible_alias = "granule", value_name = "GRANULE")]
    within: Option<Named>,
    #[command(flatten)]
    filter: Filter,
    /// Only this document and those filed after it
    #[arg(long, value_name = "DOCUMENT")]
    from: Option<DocId>,
    /// Give each row its group, as `topics --count` cuts them
    #[arg(long, value_name = "N")]
    count: Option<usize>,
    /// The format
    #[arg(long, value_enum, ignore_case = true, default_value_t = Format::Jsonl)]
    format: Format,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    /// JSON Lines
    #[value(alias = "json")]
    Jsonl,
    /// For a spreadsheet
    Csv,
    /// For a data frame
    Parquet,
}

impl Export {
    pub fn run(self, context: &Context) -> Outcome {
        if self.format == Format::Parquet && io::stdout().is_terminal() {
            bail!("Parquet is not text: send it to a file, with > rows.parquet");
        }
        let mut of = self.filter.of(context, context.branch(self.within.as_ref())?)?;
        of.from = self.from.unwrap_or_default();
        // A damaged store cannot say, and its rows are saved all the same.
        let mut fields = context.store.ask(GetFields {}).unwrap_or_default();
        fields.retain(|name| !OWN_FIELDS.contains(&name.as_str()));
        let rows = context.with_progress(|| context.store.export_of(&of, self.count, self.text))?;
        let mut out = BufWriter::new(io::stdout());
        if self.format == Format::Jsonl {
            for row in rows {
                out.write_all(render::json_line(&row?)?.as_bytes())?;
            }
            out.flush()?;
            return Ok(Exit::Success);
        }
        let own = || COLUMNS.split_whitespace();
        let other = |name: &String| {
            if own().contains(name.as_str()) { format!("fields.{name}") } else { name.clone() }
        };
        let header = own()
            .filter(|name| self.wants(name))
            .map(String::from)
            .chain(fields.iter().map(other))
            .collect_vec();
        let mut left_out = BTreeSet::new();
        let rows = rows.map_ok(|row| self.cells(row, &fields, &mut left_out));
        match self.format {
            Format::Parquet => tables::parquet(out, &header, rows)?,
            _ => tables::csv(out, &header, rows)?,
        }
        if let Some(first) = left_out.first() {
            let fields = render::count(left_out.len(), "field");
            render::note(&format!(
                "The table has no column for {fields}, such as {first:?}. JSON Lines has them all."
            ));
        }
        Ok(Exit::Success)
    }

    fn wants(&self, column: &str) -> bool {
        (column != "text" || self.text) && (column != "group" || self.count.is_some())
    }

    /// The names of the fields that have no column go into `left_out`.
    fn cells(&self, row: Row, names: &[String], left_out: &mut BTreeSet<String>) -> tables::Cells {
        fn shown(value: Option<impl ToString>) -> Option<String> {
            value.map(|value| value.to_string())
        }
        let Details { outlet, author, url, mut fields } = row.details;
        let cells = [
            shown(Some(row.id)),
            row.source,
            row.key,
            row.title,
            shown(row.time),
            Some(row.path.iter().join(" ")),
            shown(row.theme),
            shown(row.topic),
            shown(row.event),
            shown(row.duplicate_of),
            row.text,
            row.theme_label,
            row.topic_label,
            row.event_label,
            shown(row.row),
            outlet,
            author,
            url,
            row.group,
        ];
        let own = COLUMNS.split_whitespace().zip(cells).filter(|(name, _)| self.wants(name));
        let others = names.iter().map(|name| fields.remove(name));
        let cells = own.map(|(_, cell)| cell).chain(others).collect();
        left_out.extend(fields.into_keys());
        cells
    }
}
