//! `deepreef eval`.

use deepreef_eval::{EvalArgs, Host};

use crate::failure::{Failure, Result};
use crate::place::Place;
use crate::service::wiring::layout;

pub async fn run(place: &Place, args: EvalArgs) -> Result {
    let (home, config) = (place.home.clone(), place.config_with(None)?.config);
    let host = Host {
        executable: std::env::current_exe().map_err(Failure::failed)?,
        state: home.path().to_owned(),
        worker: config.agents.worker.model.clone().map(String::from),
        supervisor: config.agents.supervisor.model.clone().map(String::from),
        layout: Box::new(move |workspace| layout(&home, workspace, &config)),
    };
    deepreef_eval::run(args, host).await.map_err(|error| {
        if error.is_usage() { Failure::usage(error) } else { Failure::failed(error) }
    })
}
