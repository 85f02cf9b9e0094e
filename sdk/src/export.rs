//! The one macro that turns a library into a plugin.

/// Exports any of these, and embeds the `plugin.toml` beside `Cargo.toml` as the manifest:
///
/// | Key | Takes |
/// |---|---|
/// | `tools` | A list of [tools](crate::tool), or a [`Router`](crate::Router) |
/// | `scanner` | A [`Scanner`](crate::Scanner) |
/// | `content` | A [`Content`](crate::content::Content) |
/// | `hooks` | A [`Hooks`](crate::hooks::Hooks) |
/// | `memory` | A [`Backend`](crate::memory::Backend) |
/// | `parser` | A [`Parser`](crate::parser::Parser) |
/// | `test_runner` | A [`TestRunner`](crate::test_runner::TestRunner) |
///
/// ```text
/// deepreef_sdk::plugin!(tools: [search_files], scanner: LineMatcher);
/// ```
#[macro_export]
macro_rules! plugin {
    ($($parts:tt)+) => {
        const _: () = {
            const MANIFEST: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml"));

            #[cfg_attr(target_family = "wasm", unsafe(link_section = "deepreef-manifest"))]
            #[used]
            static SECTION: [u8; MANIFEST.len()] = match MANIFEST.first_chunk() {
                Some(bytes) => *bytes,
                None => unreachable!(),
            };
        };
        $crate::export_parts!($($parts)+);
    };
}

/// Natively nothing is exported, but the code still compiles, so that its logic can be tested.
#[doc(hidden)]
#[macro_export]
macro_rules! export_part {
    ($module:ident, $export:ident, $($items:tt)+) => {
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        const _: () = {
            use $crate::bindings::$module::exports::deepreef::plugin::$module as __wit;

            struct __Plugin;

            impl __wit::Guest for __Plugin {
                $($items)+
            }

            #[cfg(target_family = "wasm")]
            $crate::bindings::$module::$export!(__Plugin);
        };
    };
}

#[doc(hidden)]
#[macro_export]
macro_rules! export_parts {
    () => {};
    (tools: [$($tool:ty),+ $(,)?] $(, $($rest:tt)*)?) => {
        $crate::export_part!(tools, export_tools,
            fn describe() -> Vec<__wit::Tool> {
                vec![$($crate::glue::describe::<$tool>()),+]
            }
            fn call(name: String, arguments: String) -> $crate::Result<String> {
                $(if name == <$tool as $crate::Tool>::NAME {
                    return $crate::glue::call::<$tool>(&arguments);
                })+
                Err($crate::glue::unknown(&name))
            }
        );
        $crate::export_parts!($($($rest)*)?);
    };
    (tools: $router:ty $(, $($rest:tt)*)?) => {
        $crate::export_part!(tools, export_tools,
            fn describe() -> Vec<__wit::Tool> {
                Vec::new()
            }
            fn call(name: String, arguments: String) -> $crate::Result<String> {
                <$router as $crate::Router>::call(&name, &arguments)
            }
        );
        $crate::export_parts!($($($rest)*)?);
    };
    (scanner: $scanner:ty $(, $($rest:tt)*)?) => {
        $crate::export_part!(scanner, export_scanner,
            fn scan(query: String, text: Vec<u8>, pieces: Vec<__wit::Piece>) -> $crate::Result<Vec<__wit::Finding>> {
                thread_local!(static SCANNER: ::std::cell::RefCell<Option<$scanner>> = const {
                    ::std::cell::RefCell::new(None)
                });
                SCANNER.with_borrow_mut(|slot| $crate::glue::scan(slot, &query, &text, &pieces))
            }
        );
        $crate::export_parts!($($($rest)*)?);
    };
    (content: $content:ty $(, $($rest:tt)*)?) => {
        $crate::export_part!(content, export_content,
            fn describe() -> $crate::Result<__wit::Catalog> {
                <$content as $crate::content::Content>::describe()
            }
            fn discover() -> $crate::Result<__wit::Catalog> {
                <$content as $crate::content::Content>::discover()
            }
            fn load_skill(name: String, file: Option<String>) -> $crate::Result<String> {
                <$content as $crate::content::Content>::load_skill(&name, file.as_deref())
            }
            fn run_command(name: String, arguments: String) -> $crate::Result<__wit::Reply> {
                <$content as $crate::content::Content>::run_command(&name, &arguments)
            }
        );
        $crate::export_parts!($($($rest)*)?);
    };
    (hooks: $hooks:ty $(, $($rest:tt)*)?) => {
        $crate::export_part!(hooks, export_hooks,
            fn handle(event: __wit::Event) -> $crate::Result<__wit::Verdict> {
                <$hooks as $crate::hooks::Hooks>::handle(event)
            }
        );
        $crate::export_parts!($($($rest)*)?);
    };
    (memory: $backend:ty $(, $($rest:tt)*)?) => {
        $crate::export_guest!(memory, export_memory, $crate::memory::Backend, $backend);
        $crate::export_parts!($($($rest)*)?);
    };
    (parser: $parser:ty $(, $($rest:tt)*)?) => {
        $crate::export_guest!(parser, export_parser, $crate::parser::Parser, $parser);
        $crate::export_parts!($($($rest)*)?);
    };
    (test_runner: $runner:ty $(, $($rest:tt)*)?) => {
        $crate::export_guest!(test_runner, export_test_runner, $crate::test_runner::TestRunner, $runner);
        $crate::export_parts!($($($rest)*)?);
    };
}

/// Exports a type that implements an interface's generated trait itself.
#[doc(hidden)]
#[macro_export]
macro_rules! export_guest {
    ($module:ident, $export:ident, $interface:path, $guest:ty) => {
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        const _: () = {
            type __Guest = $guest;

            const fn keep<T: $interface>() {}
            keep::<__Guest>();

            #[cfg(target_family = "wasm")]
            $crate::bindings::$module::$export!(__Guest);
        };
    };
}
