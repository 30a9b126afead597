//! Methods of `char` and `str`.

use reduce_macros::standard_method;

use super::unicode::CodeMethods as _;

#[standard_method(Concrete, char)]
fn from_u32(code: u32) -> Option<char> {
    (code < 0xd800 || (0xe000..0x11_0000).contains(&code)).then(|| code.valid_char())
}

#[standard_method(Concrete, char)]
fn from_digit(digit: u32, radix: u32) -> Option<char> {
    assert!(radix <= 36, "a radix is at most 36");
    (digit < radix).then(|| (digit as u8 + if digit < 10 { b'0' } else { b'a' - 10 }) as char)
}

#[standard_method(Everyone)]
fn contains(text: &str, letter: char) -> bool {
    text.find(letter).is_some()
}

#[standard_method(Everyone)]
fn find(text: &str, letter: char) -> Option<usize> {
    (0..text.len()).find(|&position| text.char_starting_at(position) == Some(letter))
}

/// What `chars` is written out with. The standard library has no such method.
#[standard_method(Nobody)]
fn char_starting_at(text: &str, position: usize) -> Option<char> {
    let bytes = text.as_bytes();
    let (first, len) = (bytes[position], bytes[position].leading_ones() as usize);
    let start = u32::from(first & (0x7f >> len));
    (len != 1).then_some(())?;
    char::from_u32((1..len).fold(start, |code, later| code << 6 | u32::from(bytes[position + later] & 0x3f)))
}
