#![no_main]

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| deepreef_parsers::invariants::arguments::check(bytes));
