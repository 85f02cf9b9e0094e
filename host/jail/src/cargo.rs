//! Lets cargo find what the user has already downloaded without ever writing there.
//!
//! Cargo has one home and no search path. With namespaces, the helper lays the project's downloads
//! over the user's, at the same path, so nothing is rebuilt. Otherwise commands read the user's
//! home until one of them needs the network, and then move to a private home seeded from it.

use std::path::PathBuf;

use crate::{Layout, environment};

/// The folders of a cargo home that downloads go to.
pub(crate) const DOWNLOADS: [&str; 2] = ["registry", "git"];

/// The files that keep two cargos from downloading at once.
#[cfg(target_os = "linux")]
pub(crate) const LOCKS: [&str; 2] = [".package-cache", ".package-cache-mutate"];

/// Seeds the home `$2` from `$1`. It runs jailed, since commands can plant links in `$2`. Archives
/// never change and are linked; cargo rewrites index entries, so they are copied.
pub(crate) const SEED: &str = r#"
for index in "$1"/registry/index/*/config.json; do
    [ -f "$index" ] || continue
    index=${index%/*} && name=${index##*/}
    mkdir -p "$2/registry/index" "$2/registry/cache/$name"
    cp -Rn "$index" "$2/registry/index/"
    find "$1/registry/cache/$name" -type f -exec sh -c 'ln -s "$@" "$0"' "$2/registry/cache/$name" {} +
done
grep -q 'source = "git+' Cargo.lock && mkdir -p "$2/git" && cp -Rn "$1/git/db" "$2/git/"
[ -f "$1/config.toml" ] && mkdir -p "$2" && ln -s "$1/config.toml" "$2/"
"#;

pub(crate) fn user_home(layout: &Layout) -> PathBuf {
    layout.variable("CARGO_HOME").map_or_else(|| layout.home.join(".cargo"), PathBuf::from)
}

pub(crate) fn private_home(layout: &Layout) -> PathBuf {
    environment::caches(layout).join("cargo")
}

/// The user's cargo home without its credentials.
pub(crate) fn readable(layout: &Layout) -> impl Iterator<Item = PathBuf> {
    let home = user_home(layout);
    ["bin", "env", "config", "config.toml"]
        .into_iter()
        .chain(DOWNLOADS)
        .map(move |name| home.join(name))
}
