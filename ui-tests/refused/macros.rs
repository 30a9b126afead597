use reduce_runtime::monoid;

#[monoid]
fn output(x: u8) {
    println!("{x}");
}

#[monoid]
fn vector(x: u8) {
    let _ = vec![x];
}

#[monoid]
fn opaque() -> u32 {
    line!()
}

#[monoid]
fn bare_assertion() {
    assert!();
}

fn main() {}
