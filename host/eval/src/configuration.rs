//! Who does the work: one model, or a pair.

use std::fmt;
use std::str::FromStr;

use deepreef_config::ModelName;

use crate::{EvalError, Host};

#[derive(Debug, Clone, PartialEq)]
pub(crate) struct Configuration {
    worker: String,
    supervisor: Option<String>,
}

impl Configuration {
    /// Those that were named, or else each of the user's models alone and then the pair.
    pub fn choose(named: &[Self], host: &Host) -> Result<Vec<Self>, EvalError> {
        let mut wanted = named.to_vec();
        if wanted.is_empty() {
            let worker = host.worker.as_ref().ok_or_else(|| {
                EvalError::usage("name a model: pass --with, or set agents.worker.model")
            })?;
            let alone = |model: &String| Self { worker: model.clone(), supervisor: None };
            wanted.push(alone(worker));
            if let Some(supervisor) = &host.supervisor {
                wanted.push(alone(supervisor));
                wanted.push(Self { supervisor: Some(supervisor.clone()), ..alone(worker) });
            }
        }
        let mut distinct = Vec::new();
        for configuration in wanted {
            if !distinct.contains(&configuration) {
                distinct.push(configuration);
            }
        }
        Ok(distinct)
    }

    /// For `deepreef run`. The workflow is always named, so that the user's config cannot add a model.
    pub fn flags(&self) -> Vec<&str> {
        match &self.supervisor {
            Some(name) => vec!["--model", &self.worker, "--supervisor", name, "--workflow", "loop"],
            None => vec!["--model", &self.worker, "--workflow", "alone"],
        }
    }
}

impl FromStr for Configuration {
    type Err = <ModelName as FromStr>::Err;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let model = |name: &str| name.parse::<ModelName>().map(String::from);
        Ok(match text.split_once('+') {
            Some((worker, other)) => {
                Self { worker: model(worker)?, supervisor: Some(model(other)?) }
            }
            None => Self { worker: model(text)?, supervisor: None },
        })
    }
}

impl fmt::Display for Configuration {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.worker)?;
        self.supervisor.iter().try_for_each(|supervisor| write!(f, "+{supervisor}"))
    }
}
