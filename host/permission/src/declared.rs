//! Programs and servers that config declares, and the tools that they offer.

use deepreef_protocol::{Declarer, Gist, Mode, Scope};

use crate::policy::UP_TO_ALWAYS;
use crate::rule::Kind;
use crate::{Access, Confinement, Decision, Policy, Request, Rule};

#[derive(Debug, Clone, Copy)]
pub struct Declared<'a> {
    pub name: &'a str,
    pub declarer: Declarer,
    /// Identifies what was declared, when the user must agree to it first.
    pub consent: Option<&'a str>,
    /// It is a program here, and not a server elsewhere.
    pub is_local: bool,
    pub write: bool,
    pub network: bool,
}

impl Policy {
    pub(crate) fn decide_declared(&self, declared: Declared) -> Decision {
        let name = declared.name.to_ascii_lowercase();
        let names = |rule: &&Rule, name: &str| rule.is_for(Kind::Server) && rule.matches_host(name);
        let uses_network = declared.network || !declared.is_local;
        let denies = |rule: &&Rule| {
            names(rule, &name) || (uses_network && rule.is_blanket() && rule.is_for(Kind::Network))
        };
        if let Some(rule) = self.deny.iter().find(denies) {
            return Decision::denied_by(rule, &format!("using {name}"));
        }
        let is_unjailed = declared.is_local && matches!(self.confinement, Confinement::None { .. });
        match self.mode {
            Mode::Locked if uses_network => {
                return self.denied_by_mode("There is no network");
            }
            Mode::Locked | Mode::ReadOnly if is_unjailed => {
                return self.denied_by_mode("With no jail, no program may run");
            }
            _ => {}
        }

        let access = if declared.write && self.mode != Mode::ReadOnly {
            Access::Write
        } else {
            Access::ReadOnly
        };
        let ask = |reason: &str, scopes, remember| Decision::Ask {
            reason: reason.into(),
            scopes,
            remember,
            access,
        };
        if declared.is_local && self.mode != Mode::Locked && !self.confinement.is_accepted() {
            return ask(
                "This machine's jail is a weaker one; --accept-jail accepts it.",
                &[Scope::Once],
                Vec::new(),
            );
        }
        let Some(digest) = declared.consent else {
            return Decision::Allow { by: "the user's config".to_owned(), access };
        };
        let pinned = format!("{name}.{digest}");
        match self.allowances().find(|rule| names(rule, &name) || names(rule, &pinned)) {
            Some(rule) => Decision::Allow { by: rule.to_string(), access },
            None => {
                let who = if declared.declarer == Declarer::Client { "editor" } else { "project" };
                let reason = format!(
                    "The {who} declares it. The rule `server({name})` under permissions.allow would allow it."
                );
                ask(&reason, UP_TO_ALWAYS, Vec::from_iter(Rule::for_effect(Kind::Server, &pinned)))
            }
        }
    }

    /// The host cannot see what such a tool does, so it goes by its name and its server's grant.
    pub(crate) fn decide_declared_tool(
        &self,
        request: &Request,
        write: bool,
        network: bool,
    ) -> Decision {
        let asks = match self.mode {
            Mode::Ask | Mode::ReadOnly => write || network,
            Mode::Auto => network,
            // The server itself is refused the network, and writes only to the copy.
            Mode::Locked => false,
        };
        let names = |rule: &&Rule| rule.is_whole_tool(request.tool);
        match (self.deny.iter().find(names), self.ask.iter().find(names)) {
            (Some(rule), _) => Decision::denied_by(rule, request.tool),
            (None, Some(rule)) => Decision::asked_by(rule),
            (None, None) if asks => {
                if let Some(rule) = self.allowances().find(names) {
                    return self.allowed_by([rule]);
                }
                let tool = request.tool;
                let reason = if network {
                    Gist::ServerUsesNetwork { tool: tool.to_owned() }
                } else {
                    Gist::ServerCanChange { tool: tool.to_owned() }
                };
                // The model chose the name, and a yes must not cover more than this tool.
                let remember = tool
                    .parse::<Rule>()
                    .ok()
                    .filter(|rule| rule.is_whole_tool(tool) && !tool.contains('*'));
                Decision::ask(reason, UP_TO_ALWAYS, Vec::from_iter(remember))
            }
            (None, None) => self.allowed_by_mode(),
        }
    }
}
