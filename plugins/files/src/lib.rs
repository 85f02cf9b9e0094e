//! Read, write, edit and list files.
//!
//! The host looks after paths, modes, links and permission; this plugin looks after bytes and text.
//! Only `tools` and `disk` call the host, so the rest is tested natively.

mod disk;
mod document;
mod edit;
mod excerpt;
mod listing;
mod matching;
mod names;
mod page;
mod patch;
mod testing;
#[cfg(test)]
mod tests;
mod tools;

deepreef_sdk::plugin!(tools: [
    crate::tools::read_file,
    crate::tools::write_file,
    crate::tools::edit_file,
    crate::tools::list_directory,
    crate::tools::apply_patch,
    crate::tools::workspace_overview,
]);
