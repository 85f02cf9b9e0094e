//! A plugin as an OCI artifact, in the CNCF's layout for WebAssembly: a config and one layer.

use deepreef_protocol::USER_AGENT;
use docker_credential::DockerCredential;
use oci_client::Client;
pub use oci_client::Reference;
use oci_client::client::{ClientConfig, ClientProtocol, Config, ImageLayer};
use oci_client::errors::OciDistributionError;
use oci_client::manifest::{OCI_IMAGE_MEDIA_TYPE, OciImageManifest};
use oci_client::secrets::RegistryAuth;
use serde_json::json;

use crate::{PATIENCE, RegistryError, Url, collect, is_this_machine};

const CONFIG_TYPE: &str = "application/vnd.wasm.config.v0+json";
/// The standard one, and the one that came before it.
const LAYER_TYPES: [&str; 2] = ["application/wasm", "application/vnd.wasm.content.layer.v1+wasm"];

/// What an artifact's config says of a component.
pub struct Contents {
    pub imports: Vec<String>,
    pub exports: Vec<String>,
}

/// The client checks the layer against the manifest's digest, and that against a reference's.
pub async fn pull(reference: &Reference, limit: u64) -> Result<Vec<u8>, RegistryError> {
    let (client, auth) = connect(reference)?;
    let failed = |error| failure(reference, error);
    let (manifest, _) = client.pull_image_manifest(reference, &auth).await.map_err(failed)?;
    let types = || manifest.layers.iter().map(|layer| layer.media_type.as_str());
    let Some(index) = types().position(|kind| LAYER_TYPES.contains(&kind)) else {
        return Err(RegistryError::NoWasmLayer(types().collect::<Vec<_>>().join(", ")));
    };
    let blob = client.pull_blob_stream(reference, &manifest.layers[index]).await.map_err(failed)?;
    collect(blob.content_length, blob.stream, limit).await
}

pub async fn push(
    reference: &Reference,
    wasm: Vec<u8>,
    Contents { imports, exports }: Contents,
) -> Result<(), RegistryError> {
    let (client, auth) = connect(reference)?;
    let layers = [ImageLayer::new(wasm, LAYER_TYPES[0].to_owned(), None)];
    let config = json!({
        "created": jiff::Timestamp::now(),
        "architecture": "wasm",
        "os": "wasip2",
        "layerDigests": [layers[0].sha256_digest()],
        "component": { "imports": imports, "exports": exports },
    });
    let config = Config::new(config.to_string(), CONFIG_TYPE.to_owned(), None);
    let manifest = OciImageManifest {
        media_type: Some(OCI_IMAGE_MEDIA_TYPE.to_owned()),
        ..OciImageManifest::build(&layers, &config, None)
    };
    let pushed = client.push(reference, &layers, config, &auth, Some(manifest)).await;
    pushed.map(drop).map_err(|error| failure(reference, error))
}

/// Credentials are Docker's, which keeps them by registry.
fn connect(reference: &Reference) -> Result<(Client, RegistryAuth), RegistryError> {
    let registry = reference.resolve_registry();
    let url = Url::parse(&format!("https://{registry}")).map_err(RegistryError::transfer)?;
    let unencrypted = url.host_str().is_some_and(is_this_machine).then(|| registry.to_owned());
    let client = Client::try_from(ClientConfig {
        protocol: ClientProtocol::HttpsExcept(unencrypted.into_iter().collect()),
        connect_timeout: Some(PATIENCE),
        read_timeout: Some(PATIENCE),
        user_agent: USER_AGENT,
        ..ClientConfig::default()
    });
    let auth = match docker_credential::get_credential(registry) {
        Ok(DockerCredential::UsernamePassword(user, password)) => {
            RegistryAuth::Basic(user, password)
        }
        Ok(DockerCredential::IdentityToken(_)) | Err(_) => RegistryAuth::Anonymous,
    };
    Ok((client.map_err(RegistryError::transfer)?, auth))
}

fn failure(reference: &Reference, error: OciDistributionError) -> RegistryError {
    match error {
        OciDistributionError::UnauthorizedError { .. }
        | OciDistributionError::AuthenticationFailure(_)
        | OciDistributionError::ServerError { code: 401, .. } => {
            RegistryError::Unauthorized(reference.registry().to_owned())
        }
        other => RegistryError::transfer(other),
    }
}
