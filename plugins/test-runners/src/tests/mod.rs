//! The plugin through its exported interface. `output/` holds what real runners printed for small
//! sample projects.

mod find;
mod narrow;
mod read;
mod trace;

use deepreef_sdk::testing::Host;

/// A host whose workspace has these files.
fn workspace(files: &[(&str, &str)]) -> Host {
    let host = Host::new();
    for (path, contents) in files {
        host.file(path, contents);
    }
    host
}

fn strings(texts: &[&str]) -> Vec<String> {
    texts.iter().map(|&text| text.to_owned()).collect()
}
