//! `deepreef models`.

use deepreef_provider::list_models;

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::providers::Providers;
use crate::terminal::say;

pub async fn run(place: &Place, provider: Option<&str>) -> Result {
    let config = place.config()?.config;
    let providers = Providers { home: &place.home, config: &config };
    let endpoints = match provider {
        Some(id) => vec![providers.reach(id).await?],
        None => providers.available().await?,
    };
    let mut problems = Vec::new();
    for endpoint in endpoints {
        for model in list_models(&endpoint)
            .await
            .inspect_err(|error| problems.push(error.to_string()))
            .unwrap_or_default()
        {
            let window =
                model.context_window.map(|window| format!("\t{window} tokens")).unwrap_or_default();
            say(format_args!("{}/{}{window}", endpoint.id, model.id));
        }
    }
    if problems.is_empty() { Ok(()) } else { Err(Failure::failed(problems.join("\n"))) }
}
