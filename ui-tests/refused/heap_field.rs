use std::collections::HashMap;

use reduce_runtime::{ReduceOp, monoid, reduce};

#[monoid]
#[derive(Debug, Default, Clone)]
struct Words {
    counts: HashMap<u32, u64>,
}

#[monoid]
impl ReduceOp for Words {
    type Input = u32;

    fn identity() -> Self {
        Self { counts: HashMap::new() }
    }
    fn accumulate(&mut self, word: u32, _index: u64) {
        *self.counts.entry(word).or_insert(0) += 1;
    }
    fn join(&mut self, later: Self) {
        for (word, count) in later.counts {
            self.counts.insert(word, count);
        }
    }
}

fn main() {
    println!("{:?}", reduce::<Words>(&[1, 2, 1]));
}
