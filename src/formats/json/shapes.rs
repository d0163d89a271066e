//! Finds the records in a JSON value, and their fields' plain values.

use serde_json::{Map, Value};

use crate::formats::{columns::Names, records::Found};

/// Fields under which a list's item keeps its record, as search hits do.
const ENVELOPES: [&str; 5] = ["_source", "node", "data", "fields", "attributes"];
/// How deep below an object its lists are looked for.
const DEEPEST: usize = 4;

pub fn found(value: Value, names: &Names) -> Found {
    let Value::Object(fields) = value else {
        return Found::Bad("it is not a JSON object, such as {\"text\": \"…\"}".to_owned());
    };
    let columns = if fields.keys().any(|name| names.roles(name).is_text()) {
        Vec::new()
    } else {
        fields.keys().cloned().collect()
    };
    let mut record = names.record(fields.into_iter().map(|(name, value)| {
        let text = text_of(value, &name, names);
        (name, text)
    }));
    record.adopt_text(names);
    match columns.is_empty() || record.names_text || record.title.is_some() {
        true => Found::Record(record),
        false => Found::Unclear(columns),
    }
}

fn text_of(value: Value, name: &str, names: &Names) -> String {
    match value {
        Value::String(text) => text,
        Value::Number(number) => number.to_string(),
        Value::Bool(truth) if !names.roles(name).is_any() => truth.to_string(),
        Value::Array(parts) => {
            // A chat message is runs of plain and styled text.
            let runs = parts.iter().any(|part| part.get("text").is_some())
                && parts.iter().any(Value::is_string);
            let between = if !names.roles(name).is_text() {
                "; "
            } else if runs {
                ""
            } else {
                "\n"
            };
            let plain =
                parts.into_iter().filter(|part| part.is_string() || names.roles(name).is_any());
            plain.map(|part| text_of(part, name, names)).collect::<Vec<_>>().join(between)
        }
        // MongoDB writes {"$date": …}, WordPress {"rendered": …}, and many APIs {"name": …}.
        Value::Object(fields) => {
            let inner = |key: &str| {
                key.starts_with('$')
                    || ["rendered", "name"].contains(&key)
                    || key == "text" && names.roles(name).is_text()
            };
            let inner = fields.into_iter().find(|(key, _)| inner(key));
            inner.map(|(_, value)| text_of(value, name, names)).unwrap_or_default()
        }
        Value::Null | Value::Bool(_) => String::new(),
    }
}

/// The records that a value stands for: itself, unless it only holds others.
pub fn records(value: Value, names: &Names) -> Vec<Value> {
    let Value::Object(fields) = value else { return vec![value] };
    let fields = opened(fields, names);
    let mut inside = Vec::new();
    if !has_body(&fields, names) {
        gather(&fields, names, DEEPEST, &mut inside);
    }
    if inside.is_empty() { vec![Value::Object(fields)] } else { inside }
}

fn has_body(fields: &Map<String, Value>, names: &Names) -> bool {
    let is_text = |value: &Value| {
        value.is_string()
            || value.get(0).is_some_and(|run| run.is_string() || run.get("type").is_some())
    };

    fields.iter().any(|(name, value)| is_text(value) && names.roles(name).is_body())
        && by_column(fields, names).is_none()
}

fn is_record(fields: &Map<String, Value>, names: &Names) -> bool {
    let names_it = |name| names.roles(name).is_body() || names.roles(name).is_title();
    fields.iter().any(|(name, value)| !value.is_null() && names_it(name))
}

fn opened(mut fields: Map<String, Value>, names: &Names) -> Map<String, Value> {
    let holds = |name: &&str| {
        fields.get(*name).and_then(Value::as_object).is_some_and(|inner| is_record(inner, names))
    };
    match ENVELOPES
        .into_iter()
        .find(holds)
        .filter(|_| !is_record(&fields, names))
        .and_then(|name| fields.remove(name))
    {
        Some(Value::Object(mut inner)) => {
            inner.extend(fields.remove_entry("_id").filter(|_| !inner.contains_key("id")));
            inner
        }
        _ => fields,
    }
}

fn gather(fields: &Map<String, Value>, names: &Names, depth: usize, into: &mut Vec<Value>) {
    if let Some(rows) = by_column(fields, names) {
        return into.extend(rows);
    }
    let is_one = |item: &Value| {
        item.as_object().is_some_and(|item| is_record(&opened(item.clone(), names), names))
    };
    // A record's own lists, of pictures say, may have titles too.
    let needs_body = is_record(fields, names);
    let counts = |item: &Value| {
        is_one(item) && (!needs_body || item.as_object().is_some_and(|item| has_body(item, names)))
    };
    if fields.len() > 1 && fields.values().all(is_one) {
        let mut rows: Vec<_> = fields.iter().collect();
        rows.sort_by_key(|(key, _)| key.parse::<u64>().ok());
        return into.extend(rows.into_iter().map(|(_, row)| row.clone()));
    }
    for value in fields.values() {
        match value {
            Value::Array(items) if items.iter().any(counts) => {
                into.extend(items.iter().flat_map(|item| records(item.clone(), names)));
            }
            Value::Object(inner) if depth > 0 && !needs_body => {
                gather(inner, names, depth - 1, into)
            }
            _ => {}
        }
    }
}

/// A data frame as pandas writes it: each column an object by row, or a list.
fn by_column(fields: &Map<String, Value>, names: &Names) -> Option<Vec<Value>> {
    let (_, text) = fields
        .iter()
        .find(|(name, _)| names.roles(name).is_text() || names.roles(name).is_title())?;
    let row = |cell: &dyn Fn(&Value) -> Option<&Value>| {
        let cells = fields.iter().map(|(name, column)| Some((name.clone(), cell(column)?.clone())));
        cells.collect::<Option<_>>().map(Value::Object)
    };
    match text {
        Value::Object(cells) if !cells.contains_key("rendered") => {
            let mut keys: Vec<_> = cells.keys().collect();
            keys.sort_by_key(|key| key.parse::<u64>().ok());
            keys.into_iter().map(|key| row(&|column| column.get(key))).collect()
        }
        Value::Array(cells) if fields.len() > 1 => {
            (0..cells.len()).map(|at| row(&|column| column.get(at))).collect()
        }
        _ => None,
    }
}
