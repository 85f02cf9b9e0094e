//! Decisions on running commands: first what refuses, then what always asks, then what allows.

use deepreef_protocol::{Gist, Mode};

use crate::pattern::Match;
use crate::policy::UP_TO_ALWAYS;
use crate::rule::Kind;
use crate::shell::{Command, Line};
use crate::{Access, Confinement, Decision, Policy, Program, Request, Rule};

/// One request to run something, with what was found in it.
struct Case<'a> {
    policy: &'a Policy,
    request: &'a Request<'a>,
    program: Program<'a>,
    network: bool,
    unconfined: bool,
    /// Left unparsed when nothing depends on it.
    line: Line,
}

impl Policy {
    pub(crate) fn decide_command(
        &self,
        request: &Request,
        program: Program,
        network: bool,
        unconfined: bool,
    ) -> Decision {
        let network = network || unconfined;
        let mut case =
            Case { policy: self, request, program, network, unconfined, line: Line::unknown() };
        if case.depends_on_words() {
            case.line = Line::of(program);
        }
        let decision =
            case.refusal().or_else(|| case.question()).unwrap_or_else(|| case.approval());
        decision.with_access(case.access())
    }
}

impl<'a> Case<'a> {
    fn depends_on_words(&self) -> bool {
        let policy = self.policy;
        // A disguised git is not missed by this: it merely gets no access to the repository.
        let may_be_git = !matches!(self.program, Program::Shell(line) if !line.contains("git"));
        may_be_git
            || self.network
            || policy.mode == Mode::Ask
            || self.has_no_jail()
            || policy.deny.iter().chain(&policy.ask).any(|rule| self.is_restricted_by(rule))
    }

    fn has_no_jail(&self) -> bool {
        matches!(self.policy.confinement, Confinement::None { .. })
    }

    fn is_restricted_by(&self, rule: &Rule) -> bool {
        let tool = self.request.tool;
        rule.restricts(Kind::Command, tool) || self.network && rule.restricts(Kind::Network, tool)
    }

    fn caught_by(&self, rules: &'a [Rule], at_least: Match) -> Option<&'a Rule> {
        let catches = |rule: &Rule| rule.catches(&self.line.commands) >= at_least;
        rules.iter().find(|rule| self.is_restricted_by(rule) && catches(rule))
    }

    fn refusal(&self) -> Option<Decision> {
        if let Some(rule) = self.caught_by(&self.policy.deny, Match::Yes) {
            return Some(Decision::denied_by(rule, "this command"));
        }
        self.beyond_grant().or_else(|| self.beyond_mode())
    }

    fn beyond_grant(&self) -> Option<Decision> {
        let grant = self.request.grant;
        let (what, program) = match self.program {
            Program::Shell(_) => ("shell lines", "*"),
            Program::Argv([program, ..]) => (program.as_str(), program.as_str()),
            Program::Argv([]) => return Some(Decision::deny("The command is empty.")),
        };
        if !grant.runs(program) {
            let line = format!("programs = [{program:?}]");
            Some(Decision::not_granted(&format!("run {what}"), "process", &line))
        } else if self.unconfined && !grant.is_total() {
            Some(Decision::deny(
                "This plugin may not leave the jail. Its plugin.toml would need `read = [\".\"]`, \
                 `write = [\".\"]`, `programs = [\"*\"]` and `network = true`.",
            ))
        } else if self.line.writes_git() && !grant.writes(".") {
            Some(Decision::not_granted("change the repository", "workspace", "write = [\".\"]"))
        } else {
            None
        }
    }

    fn beyond_mode(&self) -> Option<Decision> {
        let what = if self.unconfined {
            Some("Commands cannot leave the jail")
        } else if self.line.writes_git() {
            Some("Git cannot change the repository")
        } else {
            None
        };
        let (policy, request) = (self.policy, self.request);
        if policy.mode == Mode::Locked {
            let no_jail =
                self.has_no_jail().then_some("With no jail on this machine, nothing runs");
            if let Some(what) = no_jail.or(what) {
                return Some(policy.denied_by_mode(what));
            }
        }
        let unheld = (self.has_no_jail() && !self.line.only_reads())
            .then_some("With no jail on this machine, only commands known to be read-only run");
        let refusal = what.or(unheld).and_then(|what| policy.refuse_read_only(request, what));
        refusal.or_else(|| self.network.then(|| policy.refuse_network(request))?)
    }

    /// What asks every time, whatever has been allowed.
    fn question(&self) -> Option<Decision> {
        let policy = self.policy;
        let jail = match policy.confinement {
            _ if self.unconfined => Some(Gist::LeavesJail),
            Confinement::Weak { accepted: false } if policy.mode != Mode::Locked => {
                Some(Gist::WeakJail)
            }
            Confinement::None { accepted: false } => Some(Gist::NoJail),
            _ => None,
        };
        let doubt = self.caught_by(&policy.deny, Match::Maybe);
        let doubt = doubt.map(|rule| Gist::MightBeDenied { rule: rule.to_string() });
        let rule = self.caught_by(&policy.ask, Match::Maybe);
        let rule = rule.map(|rule| Gist::RuleAsks { rule: rule.to_string() });
        let mut reasons = Vec::from_iter([jail, doubt, rule].into_iter().flatten());
        if reasons.is_empty() {
            return None;
        }
        reasons.extend(self.privileges().filter(|_| !self.unconfined));
        Some(Decision::ask_once(Gist::Several(reasons)))
    }

    /// What the command needs beyond the usual jail.
    fn privileges(&self) -> Option<Gist> {
        match (self.network, self.line.writes_git()) {
            (true, true) => Some(Gist::UsesNetworkAndChangesGit),
            (true, false) => Some(Gist::UsesNetwork),
            (false, true) => Some(Gist::ChangesGit),
            (false, false) => None,
        }
    }

    fn approval(&self) -> Decision {
        let policy = self.policy;
        if self.privileges().is_none() {
            if policy.mode != Mode::Ask {
                return policy.allowed_by_mode();
            }
            if self.line.only_reads() {
                return Decision::allow("known read-only command");
            }
        }
        if let Some(rule) = self.blanket_rule() {
            return policy.allowed_by([rule]);
        }
        let reason = self.privileges().unwrap_or(Gist::CommandsAsk);
        if !self.line.is_plain() {
            return Decision::ask_once(reason);
        }
        let (mut rules, mut uncovered) = (Vec::new(), Vec::new());
        for command in &self.line.commands {
            match self.prefix_rule(command) {
                Some(rule) => rules.push(rule),
                None if command.only_reads() => {}
                None => uncovered.push(command),
            }
        }
        if uncovered.is_empty() && !rules.is_empty() {
            return policy.allowed_by(rules);
        }
        Decision::ask(reason, UP_TO_ALWAYS, self.rules_to_remember(&uncovered).unwrap_or_default())
    }

    fn kind(&self) -> Kind {
        if self.network { Kind::Network } else { Kind::Command }
    }

    /// A rule without a pattern lifts the mode's question, or the network's, but never git's.
    fn blanket_rule(&self) -> Option<&'a Rule> {
        let find = |kind| {
            self.policy
                .allowances()
                .find(|it| it.is_blanket() && it.permits(kind, self.request.tool))
        };
        let runs = self.policy.mode != Mode::Ask || find(Kind::Command).is_some();
        find(self.kind()).filter(|_| runs && self.line.is_known() && !self.line.writes_git())
    }

    /// A prefix that may have the network may also run without it.
    fn prefix_rule(&self, command: &Command) -> Option<&'a Rule> {
        let tool = self.request.tool;
        let applies =
            |rule: &Rule| rule.permits(self.kind(), tool) || rule.permits(Kind::Network, tool);
        self.policy.allowances().find(|rule| applies(rule) && rule.covers(command))
    }

    /// A rule for each command, or nothing if one of them has no sensible prefix.
    fn rules_to_remember(&self, commands: &[&Command]) -> Option<Vec<Rule>> {
        let mut rules = Vec::new();
        for command in commands {
            let rule = Rule::for_effect(self.kind(), &command.sensible_prefix()?)?;
            if !rules.contains(&rule) {
                rules.push(rule);
            }
        }
        Some(rules)
    }

    fn access(&self) -> Access {
        let mode = self.policy.mode;
        let may_write = mode != Mode::ReadOnly
            && !self.request.read_only
            && !self.request.grant.write.is_empty();
        if !may_write || mode == Mode::Ask && !self.unconfined && self.line.only_reads() {
            Access::ReadOnly
        } else if self.line.writes_git() {
            Access::GitWrite
        } else {
            Access::Write
        }
    }
}
