//! The Chat Completions client: one [`Client`] for every OpenAI-compatible server.
//!
//! Providers differ in data ([`Preset`], [`Dialect`]), never in code paths. A request is written
//! by `request`, sent by `transport` and put back together by `reply`, which leaves calls that
//! were printed as text to `leak`. `client` ties these together and decides when to try again.

mod client;
mod dialect;
mod discovery;
mod exchange;
mod failure;
mod leak;
mod overflow;
mod preset;
mod prices;
mod reply;
mod request;
mod settings;
mod transport;
mod workaround;

pub use client::Client;
pub use dialect::Dialect;
pub use discovery::{ListedModel, LocalServer, find_local, list_models, usual_local_endpoints};
pub use preset::{Hosting, KnownModel, Preset, preset, presets};
pub use prices::Prices;
pub use settings::{Endpoint, Settings};
pub use url::Url;
