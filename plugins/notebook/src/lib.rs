//! Read and edit Jupyter notebooks.
//!
//! A notebook is never written out anew. An edit is spliced into its JSON text, so a diff shows the
//! one cell and nothing else.

mod edit;
mod layout;
mod notebook;
mod outputs;
mod text;
mod tools;
mod view;

deepreef_sdk::plugin!(tools: [tools::notebook_read, tools::notebook_edit], content: tools::Command);
