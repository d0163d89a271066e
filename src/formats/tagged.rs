//! The tagged records of literature databases and reference managers: one reader, and a table of
//! each one's tags.

use std::sync::LazyLock;

use regex::Regex;

use super::{
    columns::Names,
    pattern,
    records::{Found, Place, Stop, Visit},
};

pub struct Dialect {
    /// A line that starts a field, with its tag and its value.
    field: Regex,
    /// The tags with which a record may start. With none, it is whichever the file starts with.
    opens: &'static [&'static str],
    /// Tags and what they stand for. Others are their own names.
    tags: &'static str,
}

const RIS: &str = "TY=type TI=title T1=title AB=abstract N2=summary AU=author A1=author JF=journal \
    JO=journal T2=publication PB=publisher DA=date Y1=created PY=year UR=url KW=keywords DO=doi \
    LA=language VL=volume IS=issue ID=number";
const PUBMED: &str = "PMID=pmid TI=title BTI=subject AB=abstract AU=author JT=journal DP=date \
    OT=keywords MH=mesh AD=affiliations LA=language PT=type VI=volume IP=issue";
const WEB_OF_SCIENCE: &str = "PT=type TI=title AB=abstract AU=author SO=journal PD=date PY=year UT=id \
    DE=keywords ID=keywords-plus DI=doi LA=language CR=references C1=affiliations TC=cited VL=volume IS=issue";
const REFWORKS: &str = "RT=type T1=title AB=abstract A1=author JF=journal PB=publisher FD=date YR=year \
    LK=url UL=url K1=keywords DO=doi AD=affiliations LA=language ID=number";
const ENDNOTE: &str = "0=type T=title X=abstract A=author J=journal I=publisher 8=date D=year U=url \
    K=keywords R=doi +=affiliations";
/// Tags that frame records, and say nothing.
const FRAMES: [&str; 4] = ["ER", "EF", "FN", "VR"];

static DIALECTS: LazyLock<[Dialect; 7]> = LazyLock::new(|| {
    // A word processor makes some spaces hard, and some hyphens dashes.
    let dialect = |field: &str, opens, tags| Dialect {
        field: Regex::new(&field.replace(' ', "[ \u{a0}]")).expect("a constant"),
        opens,
        tags,
    };
    [
        dialect(r"^([A-Z][A-Z0-9]) {1,2}[-–—](?: (.*))?$", &["TY"][..], RIS),
        dialect(r"^([A-Z]{2,4}) {0,2}[-–—] (.*)$", &["PMID"], PUBMED),
        dialect(r"^([A-Z][A-Z0-9])(?: (.*))?$", &["PT"], WEB_OF_SCIENCE),
        dialect(r"^([A-Z][A-Z0-9]|vo|op)(?: (.*))?$", &["RT"], REFWORKS),
        dialect(r"^%([!-~]) (.*)$", &["0"], ENDNOTE),
        dialect(r"^\{([A-Za-z /]+)\}: ?(.*)$", &["Reference Type"], ""),
        dialect(r"^(DataType|[A-Za-z]+-[一-龥A-Za-z]+)[:：] ?(.*)$", &[], ""),
    ]
});

fn lookup<'a>(tags: &'static str, tag: &'a str) -> &'a str {
    let mut pairs = tags.split_whitespace().filter_map(|pair| pair.split_once('='));
    pairs.find(|pair| pair.0 == tag).map_or(tag, |pair| pair.1)
}

/// The names of a table's columns, if they are the tags of Web of Science.
pub fn web_of_science<'a>(cells: impl Iterator<Item = &'a str>) -> Option<Vec<String>> {
    let tags: Vec<_> = cells.map(|cell| cell.trim().trim_matches('"').to_uppercase()).collect();
    let names = tags.iter().map(|tag| lookup(WEB_OF_SCIENCE, tag).to_owned());
    let has = |tag| tags.iter().any(|own| own == tag);
    // The first two are also metals.
    (has("PT") && has("TI") && ["SO", "AB", "UT"].into_iter().any(has)).then(|| names.collect())
}

/// Whether a text is such a table, perhaps under a title. That database names them `.txt`.
pub fn is_table(text: &str) -> bool {
    let head = text[..text.floor_char_boundary(4096)].lines();
    head.take(8).any(|line| web_of_science(line.split(['\t', ',', ';'])).is_some())
}

impl Dialect {
    /// The one in which a text starts, perhaps after a few lines about the export.
    pub fn of(text: &str) -> Option<&'static Self> {
        let head = || text.lines().filter(|line| !line.trim().is_empty());
        DIALECTS.iter().find(|dialect| {
            let mut tags = head().map(|line| dialect.split(line).map(|field| field.0));
            let opens = |tag: &str| dialect.opens.is_empty() || dialect.opens.contains(&tag);
            let is_title =
                |tag| pattern!("^(?:title|Title|Title-.*)$").is_match(lookup(dialect.tags, tag));
            let first = tags.by_ref().take(8).flatten().find(|tag| opens(tag));
            first.is_some() && first.into_iter().chain(tags.take(2000).flatten()).any(is_title)
        })
    }

    fn split<'a>(&self, line: &'a str) -> Option<(&'a str, &'a str)> {
        let found = self.field.captures(line.trim_start_matches('\u{feff}').trim_end())?;
        Some((found.get(1)?.as_str(), found.get(2).map_or("", |value| value.as_str())))
    }

    pub fn scan(&self, text: &str, names: &Names, visit: Visit) -> Result<(), Stop> {
        let mut fields: Vec<(&str, String)> = Vec::new();
        let (mut opening, mut start, mut current) = (None, 0, None);
        for (number, line) in (1..).zip(text.lines()) {
            let Some((tag, value)) = self.split(line) else {
                if let Some((name, value)) = current.and_then(|at: usize| fields.get_mut(at)) {
                    append(value, line.trim(), is_list(name) && self.tags == WEB_OF_SCIENCE);
                }
                continue;
            };
            if self.opens.contains(&tag)
                || self.opens.is_empty() && *opening.get_or_insert(tag) == tag
            {
                if start > 0 {
                    visit(Place::Line(start), Found::Record(names.record(fields.drain(..))))?;
                }
                start = number;
            }
            let name = lookup(self.tags, tag);
            current = (start > 0 && !FRAMES.contains(&tag)).then(|| {
                let at = fields.iter().position(|field| field.0 == name).unwrap_or(fields.len());
                fields.resize(fields.len().max(at + 1), (name, String::new()));
                // Of several titles, dates or addresses, the first is the record's own.
                if fields[at].1.is_empty() || !matches!(name, "title" | "date" | "url" | "journal")
                {
                    append(&mut fields[at].1, value, name != "abstract");
                }
                at
            });
        }
        visit(Place::Line(start), Found::Record(names.record(fields)))
    }
}

fn is_list(name: &str) -> bool {
    matches!(name, "author" | "AF" | "references" | "affiliations")
}

/// Adds another item, or the rest of a line that was wrapped.
fn append(value: &mut String, more: &str, item: bool) {
    if !value.is_empty() && !more.is_empty() {
        value.push_str(if item { "; " } else { " " });
    }
    value.push_str(more);
}
