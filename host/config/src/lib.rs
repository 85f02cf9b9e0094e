//! What the user has chosen and stored: layered config, trusted folders, lasting grants and keys.
//!
//! All of it lives in the state folder. The one file read from a project is its config, and that
//! only when the caller says that the project is trusted.

mod declared;
mod edit;
mod error;
mod folder_tests;
mod grants;
mod home;
mod instructions;
mod keys;
mod layers;
mod mcp_json;
mod prompts;
mod schema;
pub mod stored;
mod subfolder;
mod trust;
mod values;
mod wanted;

pub use declared::{CommandLine, Declared, needs_network};
pub use edit::{save_server, save_setting};
pub use error::ConfigError;
pub use folder_tests::FolderTestsFile;
pub use grants::Grants;
pub use home::{Home, PROJECT_FOLDER};
pub use instructions::instructions;
pub use keys::{KeyFile, key_from_command, key_from_env};
pub use layers::Loaded;
pub use mcp_json::from_json as declarations_from_json;
pub use prompts::Prompts;
pub use schema::*;
pub use trust::TrustStore;
pub use values::{BaseUrl, EnvName, ModelName, Price, Root};
pub use wanted::{Digest, WantedPlugin};
