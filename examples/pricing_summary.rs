//! The first query of TPC-H, the pricing summary, from a Parquet file of its `lineitem` table.

use std::collections::BTreeMap;
use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use arrow_array::cast::AsArray;
use arrow_array::types::{Date32Type, Decimal128Type};
use arrow_array::{ArrayRef, Decimal128Array, RecordBatch};
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::{ArrowReaderOptions, ParquetRecordBatchReaderBuilder};
use reduce_runtime::{ReduceOp, monoid, reduce_by_key};

/// Prints the totals for each return flag and line status.
#[derive(Parser)]
struct Options {
    /// The table `lineitem`, with its amounts as decimals of two places.
    file: PathBuf,
}

const COLUMNS: [&str; 7] =
    ["l_returnflag", "l_linestatus", "l_quantity", "l_extendedprice", "l_discount", "l_tax", "l_shipdate"];

/// 1998-09-02, in days.
const LAST_DAY: i32 = 10_471;

/// A line is its quantity, price, discount and tax in hundredths, and its day. The sums are exact.
#[monoid(input = (i128, i128, i128, i128, i32))]
struct Totals {
    #[reduce(add, filter = |line| line.4 <= LAST_DAY, map = |line| line.0)]
    quantity: i128,
    #[reduce(add, filter = |line| line.4 <= LAST_DAY, map = |line| line.1)]
    price: i128,
    #[reduce(add, filter = |line| line.4 <= LAST_DAY, map = |line| line.1 * (100 - line.2))]
    discounted: i128,
    #[reduce(add, filter = |line| line.4 <= LAST_DAY, map = |line| line.1 * (100 - line.2) * (100 + line.3))]
    charge: i128,
    #[reduce(add, filter = |line| line.4 <= LAST_DAY, map = |line| line.2)]
    discount: i128,
    #[reduce(add, map = |line| u64::from(line.4 <= LAST_DAY))]
    lines: u64,
}

fn hundredths(column: &ArrayRef) -> Option<&Decimal128Array> {
    column.as_primitive_opt::<Decimal128Type>().filter(|decimals| decimals.scale() == 2)
}

fn absorb(totals: &mut BTreeMap<String, Totals>, batch: &RecordBatch) -> anyhow::Result<()> {
    let column = |name| batch.column_by_name(name).with_context(|| format!("there is no column {name}"));
    let text = |name| column(name)?.as_string_opt::<i32>().with_context(|| format!("{name} is not text"));
    let amount = |name| hundredths(column(name)?).with_context(|| format!("{name} is not a decimal of two places"));
    let [flag, status, quantity, price, discount, tax, day] = COLUMNS;
    let days = column(day)?.as_primitive_opt::<Date32Type>().with_context(|| format!("{day} is not a date"))?;
    ensure!(batch.columns().iter().all(|column| column.null_count() == 0), "the table has nulls, and TPC-H's has none");
    let keys = Vec::from_iter(text(flag)?.iter().flatten().zip(text(status)?.iter().flatten()));
    let lines = (amount(quantity)?, amount(price)?, amount(discount)?, amount(tax)?, days);
    for ((flag, status), later) in reduce_by_key::<Totals, _>(&keys, lines)? {
        totals.entry(format!("{flag} {status}")).or_insert_with(Totals::identity).join(later);
    }
    Ok(())
}

fn decimal(value: i128, places: u32) -> String {
    let (sign, unit, width) = (if value < 0 { "-" } else { "" }, 10_i128.pow(places), places as usize);
    format!("{sign}{}.{:0width$}", value.abs() / unit, value.abs() % unit)
}

fn summary(path: &Path) -> anyhow::Result<Vec<String>> {
    // Parquet's own types are the same whichever program wrote the file.
    let options = ArrowReaderOptions::new().with_skip_arrow_metadata(true);
    let reader = ParquetRecordBatchReaderBuilder::try_new_with_options(File::open(path)?, options)?;
    let (used, mut totals) = (ProjectionMask::columns(reader.parquet_schema(), COLUMNS), BTreeMap::new());
    let bar =
        ProgressBar::new(reader.metadata().file_metadata().num_rows() as u64).with_finish(ProgressFinish::AndClear);
    for batch in reader.with_projection(used).with_batch_size(1 << 16).build()? {
        let batch = batch?;
        absorb(&mut totals, &batch)?;
        bar.inc(batch.num_rows() as u64);
    }
    let line = |(key, own): (String, Totals)| {
        let sums = [(own.quantity, 2), (own.price, 2), (own.discounted, 4), (own.charge, 6)];
        let means =
            [own.quantity, own.price, own.discount].map(|sum| format!("{:.6}", sum as f64 / 100.0 / own.lines as f64));
        format!("{key} {} {} {}", sums.map(|(sum, places)| decimal(sum, places)).join(" "), means.join(" "), own.lines)
    };
    Ok(totals.into_iter().filter(|(_, own)| own.lines > 0).map(line).collect())
}

fn main() -> anyhow::Result<()> {
    let path = Options::parse().file;
    let lines = summary(&path).with_context(|| format!("cannot summarise {}", path.display()))?;
    println!("flag status sum_qty sum_base_price sum_disc_price sum_charge avg_qty avg_price avg_disc count_order");
    println!("{}", lines.join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use arrow_array::{Date32Array, StringArray};

    use super::*;

    #[test]
    fn sums_the_lines_that_shipped_in_time() -> anyhow::Result<()> {
        let text = |values: [&str; 3]| Arc::new(StringArray::from_iter_values(values)) as ArrayRef;
        let amounts = |values| Decimal128Array::from_iter_values(values).with_precision_and_scale(15, 2).unwrap();
        let amounts =
            [[100, 500, 200], [1000, 7, 2050], [10, 0, 0], [5, 0, 8]].map(|values| Arc::new(amounts(values)) as _);
        let days = Arc::new(Date32Array::from(vec![LAST_DAY, LAST_DAY + 1, 9000])) as _;
        let columns = [text(["R", "N", "R"]), text(["F", "O", "F"])].into_iter().chain(amounts).chain([days]);
        let (batch, file) =
            (RecordBatch::try_from_iter(COLUMNS.into_iter().zip(columns))?, tempfile::NamedTempFile::new()?);
        let mut writer = parquet::arrow::ArrowWriter::try_new(file.as_file(), batch.schema(), None)?;
        writer.write(&batch).and_then(|()| writer.close())?;
        assert_eq!(summary(file.path())?, ["R F 3.00 30.50 29.5000 31.590000 1.500000 15.250000 0.050000 2"]);
        Ok(())
    }
}
