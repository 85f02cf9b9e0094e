//! A file from a URL. The caller checks its digest, so redirects may lead anywhere.

use deepreef_protocol::USER_AGENT;

use crate::{PATIENCE, RegistryError, Url, collect, is_this_machine};

pub async fn download(url: &Url, limit: u64) -> Result<Vec<u8>, RegistryError> {
    if url.scheme() != "https" && !url.host_str().is_some_and(is_this_machine) {
        return Err(RegistryError::NotEncrypted);
    }
    let broken = |error: reqwest::Error| RegistryError::transfer(error.without_url());
    let client = reqwest::Client::builder()
        .user_agent(USER_AGENT)
        .connect_timeout(PATIENCE)
        .read_timeout(PATIENCE);
    let response = client.build().map_err(broken)?.get(url.clone()).send().await.map_err(broken)?;
    if !response.status().is_success() {
        return Err(RegistryError::Status(response.status()));
    }
    collect(response.content_length(), response.bytes_stream(), limit).await
}
