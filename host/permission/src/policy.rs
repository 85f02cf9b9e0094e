//! What the user has decided, and the one entry point that applies it.

use deepreef_protocol::{Gist, Mode, Scope};

use crate::pattern::wildcard;
use crate::rule::{Kind, canonical_host};
use crate::{Decision, Effect, Request, Rule};

pub const UP_TO_ALWAYS: &[Scope] = &[Scope::Once, Scope::Session, Scope::Always];

/// How well this machine's jail holds a command, and whether the user has accepted less than all.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Confinement {
    Full,
    Weak { accepted: bool },
    None { accepted: bool },
}

impl Confinement {
    /// Whether the jail is full, or the user has accepted what it lacks.
    pub fn is_accepted(self) -> bool {
        !matches!(self, Self::Weak { accepted: false } | Self::None { accepted: false })
    }
}

#[derive(Debug, Clone)]
pub struct Policy {
    pub mode: Mode,
    pub confinement: Confinement,
    pub allow: Vec<Rule>,
    pub ask: Vec<Rule>,
    pub deny: Vec<Rule>,
    /// From the user's answers that still last. They count as allow rules.
    pub remembered: Vec<Rule>,
}

impl Policy {
    /// A policy with no rules.
    pub fn new(mode: Mode, confinement: Confinement) -> Self {
        Self { mode, confinement, allow: vec![], ask: vec![], deny: vec![], remembered: vec![] }
    }

    pub fn decide(&self, request: &Request) -> Decision {
        match request.effect {
            Effect::Read { path, is_secret } => self.decide_read(request, path, is_secret),
            Effect::Write { paths } => self.decide_write(request, paths),
            Effect::Command { program, network, unconfined } => {
                self.decide_command(request, program, network, unconfined)
            }
            Effect::Host { name, port, is_named } => {
                self.decide_host(request, &canonical_host(name), port, is_named)
            }
            Effect::Declared(declared) => self.decide_declared(declared),
            Effect::Memory { is_users } => self.decide_memory(request, is_users),
            Effect::DeclaredTool { write, network } => {
                self.decide_declared_tool(request, write, network)
            }
        }
    }

    /// Whether a rule denies the tool as a whole, so that it need not be offered.
    pub fn denies_tool(&self, tool: &str) -> bool {
        self.deny.iter().any(|rule| rule.is_whole_tool(tool))
    }

    /// Whether a rule of the user's own spells this host out, which an answer or a wildcard does not.
    pub fn names_host(&self, name: &str, port: u16) -> bool {
        self.allow.iter().any(|rule| {
            rule.permits(Kind::Host, "web_fetch")
                && rule.is_host(&canonical_host(name))
                && rule.matches_port(port)
        })
    }

    /// What no tool may read, in `.gitignore` syntax, for the jail to hide.
    pub fn denied_reads(&self) -> impl Iterator<Item = &str> {
        self.denied_globs(Kind::Read)
    }

    /// What no tool may write, in `.gitignore` syntax, for the jail to protect.
    pub fn denied_writes(&self) -> impl Iterator<Item = &str> {
        self.denied_globs(Kind::Write)
    }

    fn denied_globs(&self, kind: Kind) -> impl Iterator<Item = &str> {
        self.deny.iter().filter(move |rule| rule.restricts_every_tool(kind)).filter_map(Rule::glob)
    }

    fn decide_host(&self, request: &Request, name: &str, port: u16, is_named: bool) -> Decision {
        let matches = |rule: &Rule| rule.matches_host(name) && rule.matches_port(port);
        let applies = |rule: &&Rule| {
            rule.restricts(Kind::Host, request.tool) && matches(rule)
                || rule.is_blanket() && rule.restricts_every_tool(Kind::Network)
        };
        if let Some(rule) = self.deny.iter().find(applies) {
            return Decision::denied_by(rule, &format!("reaching {name}"));
        }
        if !is_named && !request.grant.hosts.iter().any(|granted| wildcard(granted, name)) {
            return Decision::not_granted(
                &format!("reach {name}"),
                "http",
                &format!("hosts = [{name:?}]"),
            );
        }
        if self.mode == Mode::Locked {
            return self.denied_by_mode("There is no network");
        }
        if let Some(rule) = self.ask.iter().find(applies) {
            return Decision::asked_by(rule);
        }
        let mut allowances = self.allowances();
        match allowances.find(|it| it.permits(Kind::Host, request.tool) && matches(it)) {
            Some(rule) => self.allowed_by([rule]),
            None if is_named => Decision::allow("the user's config"),
            None => {
                let origin = if name.contains(':') {
                    format!("[{name}]:{port}")
                } else {
                    format!("{name}:{port}")
                };
                let remember =
                    Rule::for_effect(Kind::Host, &origin).filter(|_| !name.contains('*'));
                let reason = Gist::Reaches { host: origin };
                Decision::ask(reason, UP_TO_ALWAYS, Vec::from_iter(remember))
            }
        }
    }

    /// Undo does not cover memory, so what is the user's there asks in `auto` too.
    fn decide_memory(&self, request: &Request, is_users: bool) -> Decision {
        if let Some(refusal) = self.refuse_read_only(request, "Memory cannot be changed") {
            return refusal;
        }
        match self.allow.iter().find(|rule| rule.is_whole_tool(request.tool)) {
            _ if !is_users => self.allowed_by_mode(),
            Some(rule) => self.allowed_by([rule]),
            None => Decision::Ask {
                reason: "It would reach every project, or erase a note of the user's.".into(),
                scopes: &[Scope::Once],
                remember: Vec::new(),
                access: crate::Access::ReadOnly,
            },
        }
    }

    pub(crate) fn refuse_network(&self, request: &Request) -> Option<Decision> {
        if !request.grant.network {
            return Some(Decision::not_granted("use the network", "process", "network = true"));
        }
        (self.mode == Mode::Locked).then(|| self.denied_by_mode("There is no network"))
    }

    /// Refuses `what` if the mode, the tool or its role may change nothing.
    pub(crate) fn refuse_read_only(&self, request: &Request, what: &str) -> Option<Decision> {
        if self.mode == Mode::ReadOnly {
            return Some(self.denied_by_mode(what));
        }
        request.read_only.then(|| Decision::deny(format!("{what} for a read-only tool or role.")))
    }

    pub(crate) fn denied_by_mode(&self, what: &str) -> Decision {
        let remedy = match self.mode {
            Mode::Locked => "trust this folder (`deepreef trust`) and use another mode",
            _ => "use another mode",
        };
        let mode = self.mode;
        Decision::deny(format!(
            "{what} in {mode} mode. If the task needs it, ask the user to {remedy}."
        ))
    }

    pub(crate) fn allowances(&self) -> impl Iterator<Item = &Rule> + Clone {
        self.allow.iter().chain(&self.remembered)
    }

    pub(crate) fn allowed_by_mode(&self) -> Decision {
        Decision::allow(format!("{} mode", self.mode))
    }

    pub(crate) fn allowed_by<'a>(&self, rules: impl IntoIterator<Item = &'a Rule>) -> Decision {
        let mut sources = Vec::from_iter(rules.into_iter().map(|rule| {
            let source = if self.allow.contains(rule) { "rule" } else { "earlier answer" };
            format!("{source} {rule}")
        }));
        sources.sort();
        sources.dedup();
        Decision::allow(sources.join(", "))
    }
}
