//! Whether a project's component is up to date.

use std::fs::{self, File};
use std::path::Path;
use std::time::{Duration, SystemTime};

use deepreef_author::{Language, artifact, create, last_change};

fn save(path: &Path, time: SystemTime) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    File::options().append(true).create(true).open(path).unwrap().set_modified(time).unwrap();
}

#[test]
fn a_component_is_current_until_a_source_is_saved() {
    let parent = tempfile::tempdir().unwrap();
    let project = create(parent.path(), "probe", Language::Rust).unwrap();
    let error = || artifact(&project).unwrap_err().to_string();
    assert!(error().contains("is not built: run `deepreef plugin build "), "{}", error());

    let built = last_change(&project).unwrap();
    let later = built + Duration::from_secs(60);
    save(&project.join("probe.wasm"), built);
    for output in ["target/debug/a", "Cargo.lock", "src/.lib.rs.swp", "deepreef-sdk/wit/log.wit"] {
        save(&project.join(output), later);
    }
    assert_eq!(artifact(&project).unwrap(), project.join("probe.wasm"));

    save(&project.join("src/target/mod.rs"), later);
    assert_eq!(last_change(&project).unwrap(), later);
    assert!(error().contains("has changed since it was built"), "{}", error());
}

#[test]
fn an_outer_repository_hides_no_source() {
    let parent = tempfile::tempdir().unwrap();
    fs::write(parent.path().join(".gitignore"), "*\n").unwrap();
    let project = create(parent.path(), "target", Language::Python).unwrap();
    let later = SystemTime::now() + Duration::from_secs(60);
    save(&project.join("plugin.py"), later);
    assert_eq!(last_change(&project).unwrap(), later);
}
