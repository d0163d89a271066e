//! Parquet. Each row is read as a JSON object would be.

use parquet::{
    basic::{LogicalType, TimeUnit},
    file::reader::{FileReader, SerializedFileReader},
    record::Field,
};
use serde_json::Value;

use super::{
    Unreadable,
    columns::Names,
    json,
    records::{Place, Stop, Visit},
};

pub fn scan(bytes: Vec<u8>, names: &Names, visit: Visit) -> Result<(), Stop> {
    let reader =
        SerializedFileReader::new(bytes::Bytes::from(bytes)).map_err(Unreadable::damaged)?;
    let columns = reader.metadata().file_metadata().schema().get_fields();
    let rows = reader.get_row_iter(None).map_err(Unreadable::damaged)?;
    for (number, row) in (1..).zip(rows) {
        let cells = row.map_err(Unreadable::damaged)?.into_columns().into_iter().zip(columns);
        let fields = cells.map(|((name, cell), column)| {
            (
                name,
                time(&cell, column.get_basic_info().logical_type_ref())
                    .unwrap_or_else(|| cell.to_json_value()),
            )
        });
        visit(Place::Record(number), json::found(Value::Object(fields.collect()), names))?;
    }
    Ok(())
}

/// The crate would call every time UTC, though most tables have only what a clock showed.
fn time(cell: &Field, kind: Option<&LogicalType>) -> Option<Value> {
    let (
        Some(LogicalType::Timestamp(kind)),
        Field::TimestampMillis(count) | Field::TimestampMicros(count) | Field::Long(count),
    ) = (kind, cell)
    else {
        return None;
    };
    let per_second = match kind.unit {
        TimeUnit::MILLIS => 1000,
        TimeUnit::MICROS => 1_000_000,
        TimeUnit::NANOS => 1_000_000_000,
    };
    let time = jiff::Timestamp::from_second(count.div_euclid(per_second)).ok()?;
    Some(
        time.strftime(if kind.is_adjusted_to_u_t_c { "%FT%TZ" } else { "%F %T" })
            .to_string()
            .into(),
    )
}
