//! The count, min, max, mean and standard deviation of each numeric column of a Parquet file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use arrow_array::ArrayRef;
use clap::Parser;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use reduce_runtime::half::f16;
use reduce_runtime::ops::{MinMax, Welford};
use reduce_runtime::{Number, arrow};

/// Prints statistics of each integer and float column, without its nulls.
#[derive(Parser)]
struct Options {
    /// A Parquet file.
    file: PathBuf,
}

/// `None` when the column holds another type.
fn line<T: Number>(chunks: &[ArrayRef]) -> Option<String> {
    let ((min, max), spread) = arrow::reduce_chunks::<(MinMax<T>, Welford<T, f64>)>(chunks).ok()?;
    Some(match spread.count() {
        0 => "count 0".to_owned(),
        count => format!(
            "count {count}, min {min:?}, max {max:?}, mean {:.9e}, std {:.9e}",
            spread.mean(),
            spread.std_dev(0)
        ),
    })
}

fn describe(path: &Path) -> anyhow::Result<Vec<String>> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?.with_batch_size(1 << 20);
    let (schema, batches) = (reader.schema().clone(), reader.build()?.collect::<Result<Vec<_>, _>>()?);
    let lines = schema.fields().iter().enumerate().map(|(column, field)| {
        let chunks: Vec<_> = batches.iter().map(|batch| batch.column(column).clone()).collect();
        let signed = [line::<i8>, line::<i16>, line::<i32>, line::<i64>, line::<f32>, line::<f64>];
        let types = signed.into_iter().chain([line::<u8>, line::<u16>, line::<u32>, line::<u64>, line::<f16>]);
        let is_plain = field.data_type().is_integer() || field.data_type().is_floating();
        let line = types.filter(|_| is_plain).find_map(|line| line(&chunks));
        format!("{}: {}", field.name(), line.unwrap_or_else(|| format!("skipped ({})", field.data_type())))
    });
    Ok(lines.collect())
}

fn main() -> anyhow::Result<()> {
    let path = Options::parse().file;
    println!("{}", describe(&path).with_context(|| format!("cannot describe {}", path.display()))?.join("\n"));
    Ok(())
}

#[test]
fn describes_columns_with_nulls() -> anyhow::Result<()> {
    use std::sync::Arc;

    use arrow_array::{Int32Array, RecordBatch, StringArray};

    let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(1), None, Some(5)]));
    let batch = RecordBatch::try_from_iter([("n", numbers), ("s", Arc::new(StringArray::from(vec!["a"; 3])))])?;
    let file = tempfile::NamedTempFile::new()?;
    let mut writer = parquet::arrow::ArrowWriter::try_new(file.as_file(), batch.schema(), None)?;
    writer.write(&batch).and_then(|()| writer.close())?;
    assert_eq!(
        describe(file.path())?,
        ["n: count 2, min 1, max 5, mean 3.000000000e0, std 2.000000000e0", "s: skipped (Utf8)"]
    );
    Ok(())
}
