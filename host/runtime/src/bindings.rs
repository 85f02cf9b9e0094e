//! Generated from `wit/`. Imports are async so that dropping a call cancels whatever it waits on.

wasmtime::component::bindgen!({
    path: "../../wit",
    world: "plugin",
    imports: { default: async | trappable },
    exports: { default: async },
    with: {
        "deepreef:plugin/workspace.file": deepreef_capability::OpenFile,
        "deepreef:plugin/process.child": deepreef_capability::Conversation,
        "deepreef:plugin/http.response": deepreef_capability::Response,
        "deepreef:plugin/context.data-lock": std::fs::File,
    },
});

/// Calls a function that an instance exports, as `export!(interface.function(arguments))`.
macro_rules! export {
    ($interface:ident . $function:ident ($($argument:expr),*)) => {
        $crate::instance::as_export(move |store, instance| Box::pin(async move {
            let pre = instance.instance_pre(&*store);
            let indices = $crate::bindings::exports::deepreef::plugin::$interface::GuestIndices::new(&pre)?;
            indices.load(&mut *store, &instance)?.$function(&mut *store, $($argument),*).await
        }))
    };
}
pub(crate) use export;
