//! The count, min, max, mean and standard deviation of each numeric column of a Parquet file.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::Context;
use arrow_array::Array;
use arrow_schema::DataType;
use clap::Parser;
use indicatif::{ProgressBar, ProgressFinish};
use parquet::arrow::ProjectionMask;
use parquet::arrow::arrow_reader::ParquetRecordBatchReaderBuilder;
use reduce_runtime::half::f16;
use reduce_runtime::ops::{MinMax, Welford};
use reduce_runtime::{Number, ReduceOp, arrow};

/// Prints statistics of each integer and float column, without its nulls.
#[derive(Parser)]
struct Options {
    /// A Parquet file.
    file: PathBuf,
}

/// The statistics of one column so far, whatever its type.
trait Column {
    fn absorb(&mut self, batch: &dyn Array) -> reduce_runtime::Result<()>;
    fn line(&self) -> String;
}

impl<T: Number> Column for (MinMax<T>, Welford<T, f64>) {
    fn absorb(&mut self, batch: &dyn Array) -> reduce_runtime::Result<()> {
        arrow::fold(batch, 0).map(|later| self.join(later))
    }

    fn line(&self) -> String {
        let ((min, max), spread) = self.finish();
        let (count, mean, deviation) = (spread.count(), spread.mean(), spread.std_dev(0));
        match count {
            0 => "count 0".to_owned(),
            _ => format!("count {count}, min {min:?}, max {max:?}, mean {mean:.9e}, std {deviation:.9e}"),
        }
    }
}

/// `None` for a type that is not an integer or a float.
fn column(data_type: &DataType) -> Option<Box<dyn Column>> {
    macro_rules! by_type {
        ($($variant:ident $native:ty),*) => {
            match data_type {
                $(DataType::$variant => Some(Box::new(<(MinMax<$native>, Welford<$native, f64>)>::identity())),)*
                _ => None,
            }
        };
    }
    by_type!(Int8 i8, Int16 i16, Int32 i32, Int64 i64, UInt8 u8, UInt16 u16, UInt32 u32, UInt64 u64, Float16 f16, Float32 f32, Float64 f64)
}

fn describe(path: &Path) -> anyhow::Result<Vec<String>> {
    let reader = ParquetRecordBatchReaderBuilder::try_new(File::open(path)?)?;
    let fields = reader.schema().fields().clone();
    let mut columns: Vec<_> = fields.iter().map(|field| column(field.data_type())).collect();
    let numeric =
        ProjectionMask::roots(reader.parquet_schema(), (0..columns.len()).filter(|&at| columns[at].is_some()));
    let bar =
        ProgressBar::new(reader.metadata().file_metadata().num_rows() as u64).with_finish(ProgressFinish::AndClear);
    for batch in reader.with_projection(numeric).with_batch_size(1 << 16).build()? {
        let batch = batch?;
        columns.iter_mut().flatten().zip(batch.columns()).try_for_each(|(column, values)| column.absorb(values))?;
        bar.inc(batch.num_rows() as u64);
    }
    let lines = fields.iter().zip(columns).map(|(field, column)| {
        let line = column.map_or_else(|| format!("skipped ({})", field.data_type()), |column| column.line());
        format!("{}: {line}", field.name())
    });
    Ok(lines.collect())
}

fn main() -> anyhow::Result<()> {
    let path = Options::parse().file;
    println!("{}", describe(&path).with_context(|| format!("cannot describe {}", path.display()))?.join("\n"));
    Ok(())
}

#[cfg(test)]
mod tests {
    use std::os::unix::fs::FileExt;
    use std::sync::Arc;

    use arrow_array::{ArrayRef, Int32Array, RecordBatch, StringArray};
    use parquet::basic::Compression;
    use parquet::file::properties::WriterProperties;

    use super::*;

    #[test]
    fn describes_columns_with_nulls_under_every_codec_and_decodes_no_text() -> anyhow::Result<()> {
        let numbers: ArrayRef = Arc::new(Int32Array::from(vec![Some(1), None, Some(5)]));
        let batch =
            RecordBatch::try_from_iter([("s", Arc::new(StringArray::from(vec!["a"; 3])) as _), ("n", numbers)])?;
        for codec in ["UNCOMPRESSED", "SNAPPY", "GZIP(6)", "LZ4", "LZ4_RAW", "BROTLI(1)", "ZSTD(1)"] {
            let properties = WriterProperties::builder().set_compression(codec.parse::<Compression>()?).build();
            let file = tempfile::NamedTempFile::new()?;
            let mut writer = parquet::arrow::ArrowWriter::try_new(file.as_file(), batch.schema(), Some(properties))?;
            writer.write(&batch).and_then(|()| writer.close())?;
            // The text's first page follows the file's four letters.
            file.as_file().write_all_at(&[0xff; 8], 4)?;
            let expected = ["s: skipped (Utf8)", "n: count 2, min 1, max 5, mean 3.000000000e0, std 2.000000000e0"];
            assert_eq!(describe(file.path())?, expected, "{codec}");
        }
        Ok(())
    }
}
