use reduce_runtime::ops::Last;
use reduce_runtime::{ReduceOp, Table};

fn main() {
    let _ = Last::<Table<u8>>::identity();
}
