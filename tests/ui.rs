//! What the compiler says about each mistake, in `ui-tests/`.

#[test]
#[ignore = "it builds the library again, which takes a minute"]
fn each_mistake_gives_one_error_at_its_token() {
    let cases = trybuild::TestCases::new();
    cases.compile_fail("ui-tests/refused/*.rs");
    cases.pass("ui-tests/accepted/*.rs");
}
