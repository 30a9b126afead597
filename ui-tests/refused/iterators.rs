use reduce_runtime::monoid;

#[monoid]
fn resumed(values: [u8; 3]) -> Option<u8> {
    let mut rest = values.into_iter().map(|x| x + 1);
    rest.next()
}

#[monoid]
fn unfinished(values: [u8; 3]) {
    values.iter().map(|x| x + 1);
}

#[monoid]
fn zipped_with_a_filter(values: [u8; 3]) -> usize {
    (0..3).zip(values.iter().filter(|x| **x > 0)).count()
}

#[monoid]
fn reversed_late(values: [u8; 3]) -> u8 {
    values.iter().map(|x| x + 1).skip(1).rev().sum()
}

#[monoid]
fn returns_a_reference(values: [u8; 3]) -> Option<u8> {
    values.iter().max()
}

#[monoid]
fn copies_a_variable(mut x: u8) -> u8 {
    let old = move || x;
    x += 1;
    old() + x
}

#[monoid]
fn never_called(x: u8) {
    let twice = || x * 2;
}

#[monoid]
fn resumed_after_a_search(values: [u8; 3]) -> bool {
    let mut rest = values.into_iter();
    rest.any(|x| x == 0)
}

#[monoid]
fn greatest_float(values: [f32; 3]) -> Option<f32> {
    values.into_iter().max()
}

fn main() {}
