//! The one macro that turns a library into a plugin.

/// Exports the listed [tools](crate::tool) and, if there is one, a [`Scanner`](crate::Scanner).
/// It also embeds the `plugin.toml` beside `Cargo.toml` as the manifest.
///
/// ```text
/// deepreef_sdk::plugin!(tools: [search_files], scanner: LineMatcher);
/// ```
#[macro_export]
macro_rules! plugin {
    (tools: [$($tool:ty),+ $(,)?] $(, scanner: $scanner:ty)? $(,)?) => {
        // Natively nothing is exported, but the code still compiles, so its logic can be tested.
        #[cfg_attr(not(target_family = "wasm"), allow(dead_code))]
        const _: () = {
            use $crate::bindings::tools::exports::deepreef::plugin::tools as __tools;

            const MANIFEST: &[u8] = include_bytes!(concat!(env!("CARGO_MANIFEST_DIR"), "/plugin.toml"));

            #[cfg_attr(target_family = "wasm", unsafe(link_section = "deepreef-manifest"))]
            #[used]
            static SECTION: [u8; MANIFEST.len()] = match MANIFEST.first_chunk() {
                Some(bytes) => *bytes,
                None => unreachable!(),
            };

            struct Plugin;

            impl __tools::Guest for Plugin {
                fn describe() -> Vec<__tools::Tool> {
                    vec![$($crate::glue::describe::<$tool>()),+]
                }

                fn call(name: String, arguments: String) -> $crate::Result<String> {
                    $(if name == <$tool as $crate::Tool>::NAME {
                        return $crate::glue::call::<$tool>(&arguments);
                    })+
                    Err($crate::glue::unknown(&name))
                }
            }

            #[cfg(target_family = "wasm")]
            $crate::bindings::tools::export_tools!(Plugin);

            $(
                use $crate::bindings::scanner::exports::deepreef::plugin::scanner as __scanner;

                thread_local!(static SCANNER: ::std::cell::RefCell<Option<$scanner>> = const {
                    ::std::cell::RefCell::new(None)
                });

                impl __scanner::Guest for Plugin {
                    fn scan(
                        query: String,
                        text: Vec<u8>,
                        pieces: Vec<__scanner::Piece>,
                    ) -> $crate::Result<Vec<__scanner::Finding>> {
                        SCANNER.with_borrow_mut(|slot| $crate::glue::scan(slot, &query, &text, &pieces))
                    }
                }

                #[cfg(target_family = "wasm")]
                $crate::bindings::scanner::export_scanner!(Plugin);
            )?
        };
    };
}
