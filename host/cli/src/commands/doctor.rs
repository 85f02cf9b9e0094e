//! `deepreef doctor`: tries each part for real, with the same code that a run uses.

use std::fs;
use std::path::Path;

use deepreef_config::{BaseUrl, Config};
use deepreef_jail::Jail;
use deepreef_protocol::Trust;
use deepreef_provider::list_models;

use crate::failure::{Failure, Result};
use crate::jail::layout;
use crate::place::Place;
use crate::providers::Providers;
use crate::roster::Roster;
use crate::terminal::{note, say};

pub async fn run(place: &Place) -> Result {
    let mut problems = 0;
    let mut report = |part: &str, result: Result<String>| {
        problems += usize::from(result.is_err());
        let (mark, text) =
            result.map_or_else(|failure| ('✗', failure.message.into()), |text| ('✓', text));
        say(format_args!("{mark} {part:<10} {}", text.replace('\n', "\n             ")));
    };

    let config = super::config::validate(place);
    let (config, found) = match config {
        Ok(config) => (Some(config), Ok(place.home.config().display().to_string())),
        Err(failure) => (None, Err(failure)),
    };
    report("config", found);
    report("state", state(place.home.path()));
    let trust = if place.trust == Trust::Trusted {
        "trusted".to_owned()
    } else {
        format!("runs are locked. {}", place.distrust())
    };
    report("folder", Ok(trust));
    let usable = config.clone().unwrap_or_default();
    report("jail", jail(place, &usable));
    let names = Roster::new(place)
        .enabled(&usable, note)
        .map(|plugins| plugins.iter().map(|plugin| plugin.name().to_owned()).collect::<Vec<_>>());
    report("plugins", names.map(|names| names.join(", ")));

    if let Some(config) = &config {
        match (Providers { home: &place.home, config }).available().await {
            Err(failure) => report("models", Err(failure)),
            Ok(endpoints) => {
                for endpoint in endpoints {
                    let url = BaseUrl(endpoint.base_url.clone());
                    let listed = list_models(&endpoint).await.map_err(Failure::failed);
                    report(
                        &endpoint.id,
                        listed
                            .map(|models| format!("{url} answers, with {} model(s)", models.len())),
                    );
                }
            }
        }
    }
    if problems == 0 {
        Ok(())
    } else {
        Err(Failure::failed(format!("{problems} problem(s) found")))
    }
}

fn jail(place: &Place, config: &Config) -> Result<String> {
    let jail =
        Jail::start(layout(&place.home, &place.workspace, config)).map_err(Failure::failed)?;
    let mut lines = vec![format!("tier {}", jail.tier())];
    lines.extend(jail.passed_over().iter().map(|(tier, why)| format!("not {tier}: {why}")));
    lines.extend(jail.gaps().iter().map(|gap| format!("lacks: {gap}")));
    if !jail.gaps().is_empty() {
        let accept =
            format!("--accept-jail {0}, or jail.accept = \"{0}\" in your config", jail.tier());
        lines.push(format!("Commands ask first, unless you accept this tier: {accept}."));
    }
    Ok(lines.join("\n"))
}

fn state(folder: &Path) -> Result<String> {
    let probe = folder.join(format!("probe-{}", std::process::id()));
    let written = fs::write(&probe, "probe");
    fs::remove_file(probe).ok();
    let folder = folder.display();
    written.map_err(|error| Failure::failed(format!("cannot write in {folder}: {error}")))?;
    Ok(folder.to_string())
}
