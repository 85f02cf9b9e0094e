//! `deepreef eval`.

use deepreef_eval::{EvalArgs, Host};

use crate::failure::{Exit, Failure, Result};
use crate::jail::{accepted_tier, layout};
use crate::place::Place;

pub async fn run(place: &Place, args: EvalArgs) -> Result {
    let (home, config) = (place.home.clone(), place.config_with(None)?.config);
    let host = Host {
        executable: std::env::current_exe().map_err(Failure::failed)?,
        state: home.path().to_owned(),
        worker: config.agents.worker.model.clone().map(String::from),
        supervisor: config.agents.supervisor.model.clone().map(String::from),
        accepted_tier: accepted_tier(&config),
        layout: Box::new(move |workspace| layout(&home, workspace, &config)),
    };
    deepreef_eval::run(args, host).await.map_err(|error| {
        let exit = match error {
            _ if error.is_cancelled() => Exit::Cancelled,
            _ if error.is_usage() => Exit::Usage,
            _ => Exit::Failed,
        };
        Failure { exit, message: error.to_string().into() }
    })
}
