//! The environment of a command. It is built from a list, so that a key is left out whatever its
//! name.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use crate::Layout;

/// Variables that name a toolchain's files, which the jail also makes readable.
#[rustfmt::skip]
pub(crate) const PATH_VARIABLES: &[&str] = &[
    "RUSTUP_HOME", "NVM_DIR", "VOLTA_HOME", "PYENV_ROOT", "VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT",
    "JAVA_HOME", "RBENV_ROOT", "ASDF_DIR", "ASDF_DATA_DIR", "DOTNET_ROOT", "ANDROID_HOME",
    "DEVELOPER_DIR", "SDKROOT", "GIT_CONFIG_GLOBAL",
];

#[rustfmt::skip]
const ALWAYS: &[&str] = &[
    "PATH", "USER", "LOGNAME", "SHELL", "LANG", "LANGUAGE", "TZ", "CC", "CXX", "AR", "CFLAGS",
    "CXXFLAGS", "CPPFLAGS", "LDFLAGS", "CPATH", "LIBRARY_PATH", "LD_LIBRARY_PATH",
    "PKG_CONFIG_PATH", "CMAKE_PREFIX_PATH", "CARGO_HOME", "RUSTUP_TOOLCHAIN", "RUSTFLAGS",
    "RUSTDOCFLAGS", "RUST_BACKTRACE", "NODE_PATH", "NODE_OPTIONS", "PYENV_VERSION", "PYTHONPATH",
    "PYTHONDONTWRITEBYTECODE", "GOFLAGS", "GEM_HOME", "GEM_PATH", "GIT_AUTHOR_NAME",
    "GIT_AUTHOR_EMAIL", "GIT_COMMITTER_NAME", "GIT_COMMITTER_EMAIL",
];

#[rustfmt::skip]
const WITH_NETWORK: &[&str] = &[
    "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "all_proxy",
    "no_proxy", "SSL_CERT_FILE", "SSL_CERT_DIR", "NIX_SSL_CERT_FILE", "CURL_CA_BUNDLE",
    "REQUESTS_CA_BUNDLE", "NODE_EXTRA_CA_CERTS", "GIT_SSL_CAINFO", "CARGO_HTTP_CAINFO", "PIP_CERT",
    "PIP_INDEX_URL", "UV_DEFAULT_INDEX", "UV_NATIVE_TLS", "NPM_CONFIG_REGISTRY",
    "npm_config_registry", "GOPROXY",
];

/// Nobody is there to page, edit or answer.
#[rustfmt::skip]
const UNATTENDED: &[(&str, &str)] = &[
    ("TERM", "dumb"), ("NO_COLOR", "1"), ("PAGER", "cat"), ("GIT_PAGER", "cat"),
    ("EDITOR", "false"), ("VISUAL", "false"), ("GIT_EDITOR", "true"), ("GIT_TERMINAL_PROMPT", "0"),
    ("GIT_OPTIONAL_LOCKS", "0"), ("DEBIAN_FRONTEND", "noninteractive"), ("PIP_NO_INPUT", "1"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"), ("npm_config_update_notifier", "false"),
    ("PYTHONUNBUFFERED", "1"),
];

/// These make package managers use what they have, or fail at once, where they would retry.
#[rustfmt::skip]
const OFFLINE: &[(&str, &str)] = &[
    ("CARGO_NET_OFFLINE", "true"), ("npm_config_offline", "true"), ("UV_OFFLINE", "1"),
    ("PIP_RETRIES", "0"),
];

#[rustfmt::skip]
const CACHES: &[(&str, &str)] = &[
    ("XDG_CACHE_HOME", "xdg"), ("npm_config_cache", "npm"), ("PNPM_HOME", "pnpm"),
    ("YARN_CACHE_FOLDER", "yarn"), ("PIP_CACHE_DIR", "pip"), ("UV_CACHE_DIR", "uv"),
    ("CARGO_INSTALL_ROOT", "installed"), ("GOPATH", "go"), ("GRADLE_USER_HOME", "gradle"),
];

/// The part of the project's cache folder that commands see.
pub(crate) fn caches(layout: &Layout) -> PathBuf {
    layout.cache.join("packages")
}

pub(crate) struct Environment(BTreeMap<OsString, OsString>);

impl Environment {
    pub fn new(layout: &Layout, temp: &Path, network: bool) -> Self {
        let mut environment = Self(BTreeMap::new());
        environment.set("PATH", "/usr/local/bin:/usr/bin:/bin");
        for (name, value) in &layout.environment {
            if name.to_str().is_some_and(|name| is_allowed(name, value, network)) {
                environment.set(name, value);
            }
        }
        environment.set("HOME", &layout.home);
        environment.set("TMPDIR", temp);
        // To git, the jail's mounts look like other disks.
        environment.set("GIT_DISCOVERY_ACROSS_FILESYSTEM", "1");
        UNATTENDED.iter().for_each(|(name, value)| environment.set(name, value));
        environment
    }

    pub fn set(&mut self, name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) {
        self.0.insert(name.as_ref().to_owned(), value.as_ref().to_owned());
    }

    pub fn go_offline(&mut self) {
        OFFLINE.iter().for_each(|(name, value)| self.set(name, value));
    }

    pub fn keep_caches_in(&mut self, folder: &Path) {
        CACHES.iter().for_each(|(name, part)| self.set(name, folder.join(part)));
    }

    /// The variables, with those that the user named on top.
    pub fn finish(mut self, layout: &Layout) -> Vec<(OsString, OsString)> {
        for name in &layout.pass_env {
            if let Some(value) = layout.variable(name) {
                self.set(name, value);
            }
        }
        self.0.into_iter().collect()
    }
}

fn is_allowed(name: &str, value: &OsStr, network: bool) -> bool {
    name.starts_with("LC_")
        || ALWAYS.contains(&name)
        || PATH_VARIABLES.contains(&name)
        || (network && WITH_NETWORK.contains(&name) && !has_login(value))
}

/// Whether a value holds a URL with a user name or password in it.
fn has_login(value: &OsStr) -> bool {
    let value = value.to_string_lossy();
    let mut addresses = value.split([',', ' ']).map(|url| url.rsplit("://").next().unwrap_or(url));
    addresses.any(|address| address.split('/').next().is_some_and(|host| host.contains('@')))
}
