use reduce_runtime::monoid;

#[monoid]
fn conditional(base: u8) -> usize {
    [base, #[cfg(any())] extra].len()
}

#[monoid]
#[inline]
#[target_feature(enable = "avx2")]
fn unknown() {}

mod own_macro {
    macro_rules! debug_assert {
        ($test:expr) => {
            assert!($test)
        };
    }

    #[reduce_runtime::monoid]
    fn checked(x: u8) {
        debug_assert!(x > 0);
    }
}

fn main() {}
