use reduce_runtime::monoid;

#[monoid]
fn deferred_pair() {
    let (_a, _b);
}

#[monoid]
fn alternatives(pair: (u8, u8)) {
    let ((x, 0) | (_, x)) = pair;
}

#[monoid]
fn nested_type() {
    struct Inner;
}

#[monoid]
fn inner_import() {
    {
        use std::mem::swap;
    }
}

#[monoid]
fn rebound(x: &u8) {
    let mut _alias = &*x;
}

#[monoid]
fn leading_rest(triple: (u8, u8, u8)) {
    let (.., _last) = triple;
}

#[monoid]
fn stray_break() {
    break;
}

#[monoid]
fn stray_continue() {
    continue;
}

fn main() {}
