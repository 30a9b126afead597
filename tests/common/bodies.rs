//! Turns a function body into a monoid, and into a test on every back end.

/// Defines `Body`, a monoid that applies a function to its one element.
macro_rules! body {
    (|$pattern:tt: $input:ty| -> $output:ty $block:block) => {
        #[monoid]
        fn body($pattern: $input) -> $output $block

        #[monoid]
        struct Body(Option<$output>);

        #[monoid]
        impl ReduceOp for Body {
            type Input = $input;
            type Output = $output;

            fn identity() -> Self {
                Self(None)
            }
            fn accumulate(&mut self, x: $input, _index: u64) {
                self.0 = Some(body(x));
            }
            fn join(&mut self, later: Self) {
                self.0 = later.0.or(self.0);
            }
            fn finish(self) -> $output {
                self.0.unwrap()
            }
        }
    };
}

#[allow(unused_macros, reason = "each test file uses a part")]
macro_rules! cases {
    ($($name:ident: |$pattern:tt: $input:ty| -> $output:ty $block:block $($argument:expr => $expected:expr),+;)*) => {$(
        #[test]
        fn $name() {
            body!(|$pattern: $input| -> $output $block);
            $(assert_reduces::<Body>(&[$argument], $expected);)+
        }
    )*};
}

/// Like `cases`, where the same body without the attribute gives what is expected.
#[allow(unused_macros, reason = "each test file uses a part")]
macro_rules! like_plain_rust {
    ($($name:ident: |$pattern:tt: $input:ty| -> $output:ty $block:block $arguments:expr;)*) => {$(
        #[test]
        fn $name() {
            body!(|$pattern: $input| -> $output $block);
            #[allow(clippy::all, reason = "the body tries each way to write a thing")]
            fn plain($pattern: $input) -> $output $block
            for argument in $arguments {
                assert_reduces::<Body>(&[argument], plain(argument));
            }
        }
    )*};
}
