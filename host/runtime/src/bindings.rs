//! Generated from `wit/`. Imports are async so that dropping a call cancels whatever it waits on.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "plugin",
    imports: { default: async | trappable },
    exports: { default: async },
    with: {
        "deepreef:plugin/workspace.file": deepreef_capability::OpenFile,
        "deepreef:plugin/process.child": deepreef_capability::Conversation,
    },
});
