//! The one permission gate. Every read, write and command of every plugin is decided here.

use deepreef_config::{ConfigError, Grants};
use deepreef_permission::{Access, Confinement, Decision, Effect, Policy, Request, Rule};
use deepreef_protocol::{Answer, Approval, Scope, Subject, ToolErrorKind};
use parking_lot::{Mutex, RwLock, RwLockReadGuard};

use crate::Call;
use crate::call::Owner;
use crate::error::{Result, failed};

pub struct Gate {
    policy: RwLock<Policy>,
    /// The remembered rules that end with the run.
    for_run: Mutex<Vec<Rule>>,
    for_session: Grants,
    for_always: Grants,
}

pub struct Permit {
    /// The mode, rule or answer behind it.
    pub by: String,
    pub access: Access,
}

impl Gate {
    pub fn new(
        mut policy: Policy,
        for_session: Grants,
        for_always: Grants,
    ) -> Result<Self, ConfigError> {
        policy.remembered = [for_always.rules()?, for_session.rules()?].concat();
        Ok(Self { policy: RwLock::new(policy), for_run: Mutex::default(), for_session, for_always })
    }

    pub fn policy(&self) -> RwLockReadGuard<'_, Policy> {
        self.policy.read()
    }

    pub fn change(&self, change: impl FnOnce(&mut Policy)) {
        change(&mut self.policy.write());
    }

    pub fn set_confinement(&self, confinement: Confinement) {
        self.change(|policy| policy.confinement = confinement);
    }

    pub fn end_run(&self) {
        let expired = std::mem::take(&mut *self.for_run.lock());
        self.change(|policy| policy.remembered.retain(|rule| !expired.contains(rule)));
    }

    fn remember(&self, scope: Scope, rules: Vec<Rule>) -> Result<(), ConfigError> {
        match scope {
            Scope::Once => return Ok(()),
            Scope::Run => self.for_run.lock().extend_from_slice(&rules),
            Scope::Session => self.for_session.add(&rules)?,
            Scope::Always => self.for_always.add(&rules)?,
        }
        self.change(|policy| policy.remembered.extend(rules));
        Ok(())
    }
}

impl Call {
    /// Decides an effect, and asks the user where the policy says to. `subject` is what they are shown.
    pub(crate) async fn permit(
        &self,
        effect: Effect<'_>,
        subject: impl FnOnce() -> Subject,
    ) -> Result<Permit> {
        let (authority, gate) = (&self.authority, &self.world.gate);
        let request = Request {
            tool: &authority.tool,
            grant: &authority.grant,
            read_only: authority.read_only,
            effect,
        };
        let decision = gate.policy().decide(&request);
        let (reason, scopes, remember, access) = match decision {
            Decision::Allow { by, access } => return Ok(Permit { by, access }),
            Decision::Deny { reason } => return Err(ToolErrorKind::Denied.because(reason)),
            Decision::Ask { access, .. } if self.needs_no_asking() => {
                return Ok(Permit { by: "the user, who wrote it".to_owned(), access });
            }
            Decision::Ask { reason, scopes, remember, access } => {
                (reason, scopes, remember, access)
            }
        };

        let approval = Approval {
            plugin: authority.plugin.to_string(),
            tool: authority.tool.clone(),
            subject: subject(),
            reason: reason.clone(),
            scopes: scopes.to_vec(),
            covers: remember.iter().map(Rule::to_string).collect::<Vec<_>>().join(", "),
        };
        let _paused = self.pause();
        let refusal = match self.caller.ask(approval).await {
            Answer::Allow { scope } => {
                // A client cannot make a yes last longer than was offered.
                let scope = if scopes.contains(&scope) { scope } else { Scope::Once };
                gate.remember(scope, remember).map_err(failed)?;
                return Ok(Permit { by: format!("the user, {scope}"), access });
            }
            Answer::Refuse { reason: Some(why) } => format!("The user refused this: {why}"),
            Answer::Refuse { reason: None } => "The user refused this.".to_owned(),
            Answer::Nobody => format!(
                "Denied: this needs the user's approval, and there is nobody to ask. {reason} Do not try it again: do without it, or say that you are blocked."
            ),
        };
        Err(ToolErrorKind::Denied.because(refusal))
    }

    /// A model's change to memory. `change` is what the user is shown.
    pub async fn permit_memory(&self, is_users: bool, change: &str) -> Result<()> {
        let subject = || Subject::Command { command: format!("{} {change}", self.authority.tool) };
        self.permit(Effect::Memory { is_users }, subject).await.map(drop)
    }

    fn needs_no_asking(&self) -> bool {
        match self.owner {
            Owner::Agent => false,
            Owner::UsersCheck => self.world.gate.policy().confinement.is_accepted(),
            Owner::User => true,
        }
    }

    /// For the many files of a search or listing, which are passed over instead of asked about.
    pub(crate) fn may_read(&self, path: &str, is_secret: bool) -> bool {
        self.world.gate.policy().may_read(
            &self.authority.tool,
            &self.authority.grant,
            path,
            is_secret,
        )
    }
}
