//! Monoids from genomics.

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_close, assert_gives};

#[test]
fn gc_content() {
    #[monoid(input = [u8; 8])]
    struct GcContent {
        #[reduce(add, map = |read| read.iter().filter(|b| matches!(b, b'G' | b'C')).count() as u64)]
        gc: u64,
        #[reduce(add, map = |read| read.iter().any(|b| !b"ACGT".contains(b)) as u64)]
        ambiguous: u64,
    }

    assert_gives::<GcContent, _>(&[*b"ACGTACGT", *b"GGNNCCAT"], |all| (all.gc, all.ambiguous), (8, 1));
}

#[test]
fn kmers() {
    #[monoid]
    const fn code(base: u8) -> Option<usize> {
        match base {
            b'A' => Some(0),
            b'C' => Some(1),
            b'G' => Some(2),
            b'T' => Some(3),
            _ => None,
        }
    }

    #[monoid]
    struct Kmers([u32; 16]);

    #[monoid]
    impl ReduceOp for Kmers {
        type Input = [u8; 6];
        const COMMUTATIVE: bool = true;

        fn identity() -> Self {
            Self([0; 16])
        }
        fn accumulate(&mut self, read: [u8; 6], _index: u64) {
            for kmer in read.windows(2) {
                if let Some(k) = kmer.iter().try_fold(0, |k, &base| Some(k * 4 + code(base)?)) {
                    self.0[k] += 1;
                }
            }
        }
        fn join(&mut self, later: Self) {
            for (a, b) in self.0.iter_mut().zip(&later.0) {
                *a += b;
            }
        }
    }

    assert_gives::<Kmers, _>(&[*b"AAACNT", *b"ACACTT"], |all| [all.0[0], all.0[1], all.0[15]], [2, 3, 1]);
}

#[test]
fn motif() {
    const MOTIF: &[u8] = b"TATA";

    #[monoid]
    fn hamming(a: &[u8], b: &[u8]) -> usize {
        a.iter().zip(b).filter(|(x, y)| x != y).count()
    }

    #[monoid(input = [u8; 8])]
    struct BestMatch {
        #[reduce(min, map = |read| read.windows(MOTIF.len()).map(|w| hamming(w, MOTIF)).min().unwrap())]
        distance: usize,
    }

    assert_gives::<BestMatch, _>(&[*b"GGGGGGGG", *b"GGTACAGG"], |best| best.distance, 1);
}

#[test]
fn phred() {
    #[monoid]
    fn expected_errors(qualities: &[u8]) -> f64 {
        let trimmed = qualities.iter().rposition(|&q| q >= 20).map_or(0, |last| last + 1);
        qualities[..trimmed].iter().map(|&q| 10f64.powf(-(q as f64) / 10.0)).sum()
    }

    #[monoid(input = [u8; 4])]
    struct Errors(#[reduce(add, map = |read| expected_errors(&read))] f64);

    assert_close::<Errors>(&[[10, 20, 2, 2], [30, 3, 3, 3]], |all| all.0, 0.111, 1e-12);
}
