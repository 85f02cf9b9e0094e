//! Decisions on reading and writing files.

use deepreef_protocol::{Gist, Mode, Scope};

use crate::rule::Kind;
use crate::{Decision, Grant, Policy, Request, Rule, WrittenPath};

const PROTECTED: [&str; 2] = [".git", ".deepreef"];

/// Why a path is not free to use. It holds no text, so that checking many paths is cheap.
enum Obstacle<'a> {
    Denied(&'a Rule),
    NotGranted,
    Secret,
    Asks(&'a Rule),
}

impl Policy {
    /// Whether [`Self::decide`] would allow this read unasked. For each file of a search or listing.
    pub fn may_read(&self, tool: &str, grant: &Grant, path: &str, is_secret: bool) -> bool {
        self.obstacle(Kind::Read, tool, grant.reads(path), path, is_secret).is_none()
    }

    pub(crate) fn decide_read(&self, request: &Request, path: &str, is_secret: bool) -> Decision {
        match self.obstacle(Kind::Read, request.tool, request.grant.reads(path), path, is_secret) {
            Some(obstacle) => self.explain(obstacle, "read", path),
            None => self.allowed_by_mode(),
        }
    }

    pub(crate) fn decide_write(&self, request: &Request, paths: &[WrittenPath]) -> Decision {
        let mut question = None;
        for &WrittenPath { path, is_secret, linked_outside } in paths {
            let holds =
                |folder: &&str| path.split('/').any(|name| name.eq_ignore_ascii_case(folder));
            if let Some(folder) = PROTECTED.into_iter().find(holds) {
                return Decision::deny(format!(
                    "Cannot write {path}: tools never change {folder}."
                ));
            }
            let granted = request.grant.writes(path);
            match self.obstacle(Kind::Write, request.tool, granted, path, is_secret) {
                Some(Obstacle::Asks(rule)) => _ = question.get_or_insert(Decision::asked_by(rule)),
                Some(obstacle) => return self.explain(obstacle, "write", path),
                None => {}
            }
            // Locked mode writes to a copy, which shares no links with anything.
            if linked_outside && self.mode != Mode::Locked {
                question = Some(Decision::ask_once(Gist::HardLinked { path: path.to_string() }));
            }
        }
        let refusal = self.refuse_read_only(request, "Files cannot be changed");
        refusal.or(question).unwrap_or_else(|| self.decide_plain_write(request.tool, paths))
    }

    fn decide_plain_write(&self, tool: &str, paths: &[WrittenPath]) -> Decision {
        if self.mode != Mode::Ask {
            let secrets = paths.iter().filter(|written| written.is_secret);
            let rules: Vec<_> =
                secrets.filter_map(|it| self.rule_naming(Kind::Write, tool, it.path)).collect();
            return if rules.is_empty() { self.allowed_by_mode() } else { self.allowed_by(rules) };
        }
        let rule_for = |written: &WrittenPath| {
            self.allowances()
                .find(|it| it.permits(Kind::Write, tool) && it.matches_path(written.path))
        };
        match paths.iter().map(rule_for).collect::<Option<Vec<_>>>() {
            Some(rules) => self.allowed_by(rules),
            None => Decision::ask(
                Gist::EditsAsk,
                &[Scope::Once, Scope::Run, Scope::Session],
                Vec::from_iter(Rule::for_effect(Kind::Write, "**")),
            ),
        }
    }

    /// Only such a rule opens a secret file.
    fn rule_naming(&self, kind: Kind, tool: &str, path: &str) -> Option<&Rule> {
        self.allow.iter().find(|rule| rule.permits(kind, tool) && rule.names_path(path))
    }

    fn obstacle(
        &self,
        kind: Kind,
        tool: &str,
        granted: bool,
        path: &str,
        is_secret: bool,
    ) -> Option<Obstacle<'_>> {
        let applies = |rule: &&Rule| rule.restricts(kind, tool) && rule.matches_path(path);
        let is_named = || self.rule_naming(kind, tool, path).is_some();
        if let Some(rule) = self.deny.iter().find(applies) {
            Some(Obstacle::Denied(rule))
        } else if !granted {
            Some(Obstacle::NotGranted)
        } else if is_secret && (self.mode == Mode::Locked || !is_named()) {
            Some(Obstacle::Secret)
        } else {
            self.ask.iter().find(applies).map(Obstacle::Asks)
        }
    }

    fn explain(&self, obstacle: Obstacle, verb: &str, path: &str) -> Decision {
        match obstacle {
            Obstacle::Denied(rule) => Decision::denied_by(rule, &format!("this {verb} of {path}")),
            Obstacle::NotGranted => {
                let line = format!("{verb} = [{path:?}]");
                Decision::not_granted(&format!("{verb} {path}"), "workspace", &line)
            }
            Obstacle::Secret if self.mode == Mode::Locked => {
                self.denied_by_mode(&format!("{path} may hold secrets, and is out of reach"))
            }
            Obstacle::Secret => Decision::deny(format!(
                "{path} may hold secrets. If the task needs it, ask the user to add \
                 `{verb}({path})` to permissions.allow."
            )),
            Obstacle::Asks(rule) => Decision::asked_by(rule),
        }
    }
}
