//! Generated from `wit/`. Each export has a world of its own, so a plugin exports only what it has.

wit_bindgen::generate!({
    path: "../wit",
    world: "host",
    additional_derives: [PartialEq],
    additional_derives_ignore: ["interest"],
});

pub mod tools {
    wit_bindgen::generate!({
        path: "../wit",
        world: "tool-plugin",
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_tools",
        default_bindings_module: "deepreef_sdk::bindings::tools",
    });
}

pub mod scanner {
    wit_bindgen::generate!({
        path: "../wit",
        world: "scanner-plugin",
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_scanner",
        default_bindings_module: "deepreef_sdk::bindings::scanner",
    });
}

pub mod content {
    wit_bindgen::generate!({
        path: "../wit",
        world: "content-plugin",
        additional_derives: [PartialEq],
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_content",
        default_bindings_module: "deepreef_sdk::bindings::content",
    });
}

pub mod hooks {
    wit_bindgen::generate!({
        path: "../wit",
        world: "hook-plugin",
        additional_derives: [PartialEq],
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_hooks",
        default_bindings_module: "deepreef_sdk::bindings::hooks",
    });
}

pub mod memory {
    wit_bindgen::generate!({
        path: "../wit",
        world: "memory-plugin",
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types, "deepreef:plugin/memory-types@0.1.0": crate::bindings::deepreef::plugin::memory_types },
        pub_export_macro: true,
        export_macro_name: "export_memory",
        default_bindings_module: "deepreef_sdk::bindings::memory",
    });
}

pub mod parser {
    wit_bindgen::generate!({
        path: "../wit",
        world: "parser-plugin",
        additional_derives: [PartialEq],
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_parser",
        default_bindings_module: "deepreef_sdk::bindings::parser",
    });
}

pub mod test_runner {
    wit_bindgen::generate!({
        path: "../wit",
        world: "test-runner-plugin",
        additional_derives: [PartialEq],
        with: { "deepreef:plugin/types@0.1.0": crate::bindings::deepreef::plugin::types },
        pub_export_macro: true,
        export_macro_name: "export_test_runner",
        default_bindings_module: "deepreef_sdk::bindings::test_runner",
    });
}
