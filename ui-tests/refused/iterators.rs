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

#[monoid]
fn keeps_a_window(values: [u8; 3]) -> u8 {
    let found = values.windows(2).find(|pair| pair[0] == 0);
    found.map_or(0, |pair| pair[1])
}

#[monoid]
fn keeps_a_part(values: [u8; 3]) -> usize {
    values.split(|x| *x == 0).next().map_or(0, |part| part.len())
}

#[monoid]
fn passes_an_insertion(mut option: Option<u8>) {
    std::mem::swap(option.get_or_insert(0), &mut 1);
}

#[monoid]
fn total(values: impl IntoIterator<Item = u8>) -> u8 {
    values.into_iter().sum()
}

#[monoid]
fn passes_an_array(values: [u8; 3]) -> u8 {
    total(values)
}

#[monoid]
fn passes_a_flattened_chain(values: [[u8; 3]; 2]) -> u8 {
    total(values.into_iter().flatten())
}

#[monoid]
fn walks_a_const() {
    const ALL: std::ops::Range<u8> = 0..3;
    for _ in ALL {}
}

#[monoid]
struct Pair(u8, u8);

#[monoid]
impl std::ops::Index<usize> for Pair {
    type Output = u8;

    fn index(&self, position: usize) -> &u8 {
        if position == 0 { &self.0 } else { &self.1 }
    }
}

#[monoid]
fn indexes_a_struct(pair: Pair) -> u8 {
    pair[0] + pair[1]
}

fn main() {}
