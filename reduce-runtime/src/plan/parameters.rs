//! Run-time parameters, passed as inputs so that a new value compiles nothing.

/// The input that [`splat`] makes.
#[derive(Clone, Copy, Debug)]
pub struct Splat<T>(pub(crate) T);

/// An input that has the same value at every element.
pub fn splat<T>(value: T) -> Splat<T> {
    Splat(value)
}

/// The input that [`per_output`] makes.
#[derive(Clone, Copy, Debug)]
pub struct PerOutput<S>(pub(crate) S);

/// An input that has one value for each row or segment.
///
/// `values` has the shape of the output, or lists it in row-major order.
pub fn per_output<S>(values: S) -> PerOutput<S> {
    PerOutput(values)
}

/// Calls a macro with the type parameters and positions of every tuple of inputs.
macro_rules! for_input_tuples {
    ($then:ident) => {
        $then! {
            (A TA 0)
            (A TA 0, B TB 1)
            (A TA 0, B TB 1, C TC 2)
            (A TA 0, B TB 1, C TC 2, D TD 3)
            (A TA 0, B TB 1, C TC 2, D TD 3, E TE 4)
            (A TA 0, B TB 1, C TC 2, D TD 3, E TE 4, F TF 5)
            (A TA 0, B TB 1, C TC 2, D TD 3, E TE 4, F TF 5, G TG 6)
            (A TA 0, B TB 1, C TC 2, D TD 3, E TE 4, F TF 5, G TG 6, H TH 7)
        }
    };
}

pub(crate) use for_input_tuples;
