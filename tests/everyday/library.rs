//! `Result`, conversions that can fail, and the methods that the runtime writes in the language.

use std::num::TryFromIntError;

use reduce_runtime::{ReduceOp, monoid};

use crate::common::{assert_gives, assert_reduces};

#[monoid]
#[derive(Debug, PartialEq)]
enum Fault {
    Unknown(u8),
    TooLarge,
}

#[monoid]
impl From<TryFromIntError> for Fault {
    fn from(_: TryFromIntError) -> Self {
        Self::TooLarge
    }
}

#[monoid]
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Base {
    A,
    C,
}

#[monoid]
impl TryFrom<u8> for Base {
    type Error = Fault;

    fn try_from(byte: u8) -> Result<Self, Self::Error> {
        match byte {
            b'A' => Ok(Self::A),
            b'C' => Ok(Self::C),
            other => Err(Fault::Unknown(other)),
        }
    }
}

#[monoid]
#[derive(Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
struct Cents(i64);

#[monoid]
fn base_of(code: i32) -> Result<Base, Fault> {
    let base: Base = u8::try_from(code)?.try_into()?;
    Ok(base.max(Base::try_from(b'A')?))
}

like_plain_rust! {
    results: |x: i32| -> (Result<u8, Fault>, [u8; 6], [bool; 4], Option<Fault>) {
        let base = base_of(x);
        let all = [
            base.map(|base| base as u8).unwrap_or(7),
            base.map_or(8, |base| base as u8),
            base.and_then(|base| if base == Base::A { Ok(1) } else { Err(Fault::TooLarge) }).unwrap_or_default(),
            u8::try_from(x).unwrap_or_else(|_| 9),
            base.map_or_else(|fault| (fault == Fault::TooLarge).into(), |_| 2),
            x.try_into().or_else(|_| u8::try_from(x / 256)).or(Ok::<_, ()>(3)).expect("it is fine"),
        ];
        let tests = [base.is_ok(), base.is_err(), base.is_ok_and(|base| base > Base::A), base == Err(Fault::TooLarge)];
        (x.checked_sub(60).ok_or(Fault::Unknown(0)).and_then(|x| u8::try_from(x).map_err(Fault::from)), all, tests, base.err())
    } [65, 67, 66, 700, -1, i32::MIN];

    arrays_from_slices: |bytes: [u8; 7]| -> (u32, Option<[u8; 2]>) {
        let head = u32::from_le_bytes(bytes[..4].try_into().unwrap());
        let pairs = bytes.chunks_exact(2).map(|pair| u32::from(u16::from_be_bytes(pair.try_into().unwrap())));
        (head ^ pairs.sum::<u32>(), <[u8; 2]>::try_from(&bytes[..bytes[0].into()]).ok())
    } [[2, 1, 4, 1, 5, 9, 2], [3, 0, 0, 0, 0, 0, 255]];

    derived_orders: |x: i64| -> (Cents, Cents, i8) {
        let mut low = Cents(3);
        low = low.min(Cents(x)).clamp(Cents(-5), Cents(5));
        (low, [Cents(x), Cents(1)].into_iter().fold(low, Cents::max), low.cmp(&Cents(0)) as i8)
    } [-9, 0, 7];

    options: |x: Option<u8>| -> (Option<u8>, Option<u8>, u8) {
        let (mut first, mut count) = (x, 4);
        first.get_or_insert(9);
        (first, Some(x).flatten().and(Some(std::mem::take(&mut count))), count + x.unwrap_or_default())
    } [None, Some(1)];

    searches: |x: u8| -> (Result<usize, usize>, bool, bool) {
        ([1, 3, 3, 3, 8].binary_search(&x), [1, x, 4].is_sorted(), [x, b'b'].eq_ignore_ascii_case(b"aB"))
    } [0, 3, 5, 9, b'A'];

    other_sources: |line: [u8; 6]| -> (usize, u32) {
        let longest = line.split(|&byte| byte == b' ').map(|word| word.len()).max().unwrap();
        let weights = std::iter::once(5).chain(std::iter::repeat_n(2, 2)).chain(std::iter::repeat(1));
        let products = std::iter::zip(&line, 1..).map(|(&byte, k)| u32::from(byte) * k);
        (longest, weights.zip(products).map(|(weight, product)| weight * product).sum())
    } [*b"ab cde", *b" a  b "];

    resumed_iterators: |all: [u8; 5]| -> (u32, bool, bool, Result<u8, TryFromIntError>) {
        let mut bytes = all.iter().copied();
        let mut total = u32::from(bytes.next().unwrap());
        while let Some(byte) = bytes.next() {
            if byte == 0 {
                break;
            }
            total += u32::from(byte) * u32::from(bytes.next().unwrap_or(9));
        }
        total += bytes.zip([1, 3].iter().cycle()).map(|(byte, weight)| u32::from(byte) * weight).sum::<u32>();
        let sum = all.iter().try_fold(0, |sum: u8, &byte| u8::try_from(u32::from(sum) + u32::from(byte)));
        (total, all.iter().eq(all.iter().rev()), all.into_iter().ne([1, 0, 3]), sum)
    } [[1, 0, 3, 0, 1], [7, 2, 200, 4, 90], [1, 0, 5, 6, 7]];

    changed_slices: |line: [u8; 6]| -> ([u8; 6], usize, Option<u8>) {
        let (mut line, mut first) = (line, line[0].checked_sub(b'a'));
        let (len, kept) = (line.trim_ascii().len(), *first.as_ref().unwrap_or(&0));
        let seen = *first.get_or_insert(kept + 1);
        line.copy_within(..4, 1);
        line.copy_within(3.., 2);
        line[1..].make_ascii_uppercase();
        line[..3].sort_by_key(|&byte| std::cmp::Reverse(byte));
        (line, len + usize::from(seen), first)
    } [*b" abcd ", *b"zy x  "];

    successors_and_pairs: |x: u32| -> (usize, Option<i8>) {
        let digits = std::iter::successors(Some(x), |&rest| (rest >= 10).then_some(rest / 10)).count();
        (digits, ((x as f32 - 9.0).sqrt(), 1).partial_cmp(&(1.0, x)).map(|order| order as i8))
    } [0, 10, 12345];

    inner_functions: |x: u32| -> u32 {
        fn square(x: u32) -> u32 {
            x * x
        }
        square(x) + 1
    } [3];
}

#[test]
fn inverse_hyperbolic_functions_are_within_six_units() {
    body!(|x: f32| -> [f32; 3] { [x.asinh(), x.acosh(), x.atanh()] });
    assert_reduces::<Body>(&[1.0], body(1.0));

    for x in (0..u32::MAX).step_by(100_003).map(f32::from_bits) {
        let exact = [f64::from(x).asinh(), f64::from(x).acosh(), f64::from(x.abs()).atanh().copysign(x.into())];
        for (got, exact) in body(x).into_iter().zip(exact.map(|exact| exact as f32)) {
            assert!(
                got.to_bits().abs_diff(exact.to_bits()) <= 6 || got.is_nan() && exact.is_nan(),
                "{x}: {got}, not {exact}"
            );
        }
    }
}

#[test]
fn characters_have_the_standard_library_s_classes() {
    #[monoid(input = u32)]
    struct Classes(
        #[reduce(add, map = |code| char::from_u32(code).map_or([0; 4], |letter| {
            [letter.is_alphabetic(), letter.is_numeric(), letter.is_uppercase(), letter.is_control()].map(u32::from)
        }))]
        [u32; 4],
    );

    let codes = Vec::from_iter((0..0x11_0010).step_by(97));
    let count =
        |test: fn(char) -> bool| codes.iter().filter(|&&code| char::from_u32(code).is_some_and(test)).count() as u32;
    let expected = [char::is_alphabetic, char::is_numeric, char::is_uppercase, char::is_control].map(count);
    assert_gives::<Classes, _>(&codes, |all| all.0, expected);
}

#[test]
fn a_user_s_methods_keep_names_that_options_and_slices_have() {
    #[monoid]
    struct Pair(u8, u8);

    #[monoid]
    impl Pair {
        fn as_ref(&self) -> u8 {
            self.0
        }
        fn unwrap_or_default(self) -> u8 {
            self.1
        }
        fn as_slice(&self) -> [u8; 2] {
            [self.1, self.0]
        }
    }

    #[monoid(input = Pair)]
    struct Total(#[reduce(add, map = |pair| pair.as_ref() + 10 * pair.unwrap_or_default() + pair.as_slice()[0])] u8);

    assert_gives::<Total, _>(&[Pair(1, 2)], |total| total.0, 23);
}
