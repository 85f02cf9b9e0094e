mod outline;
mod place;

type File<'a> = deepreef_parser_kit::testing::File<'a, crate::Rust>;
