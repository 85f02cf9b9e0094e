//! The question and the answer.

use deepreef_protocol::{Gist, Remark, Scope};

use crate::{Grant, Rule};

/// One effect that a tool is about to have.
#[derive(Debug, Clone, Copy)]
pub struct Request<'a> {
    pub tool: &'a str,
    pub grant: &'a Grant,
    /// The tool, or the role that called it, has given up writing.
    pub read_only: bool,
    pub effect: Effect<'a>,
}

/// Paths are real (no links, `.` or `..`) and relative to the workspace, which itself is `.`.
#[derive(Debug, Clone, Copy)]
pub enum Effect<'a> {
    Read {
        path: &'a str,
        is_secret: bool,
    },
    Write {
        paths: &'a [WrittenPath<'a>],
    },
    Command {
        program: Program<'a>,
        network: bool,
        unconfined: bool,
    },
    /// `is_named` when the user's config gives its origin.
    Host {
        name: &'a str,
        port: u16,
        is_named: bool,
    },
    /// Starting or reaching what config declares.
    Declared(crate::Declared<'a>),
    /// Calling one of the tools that such a server offers.
    DeclaredTool {
        /// Its server may change the workspace.
        write: bool,
        /// Its server is elsewhere, or may reach what is.
        network: bool,
    },
    /// A model's change to long-term memory.
    Memory {
        /// It would reach every project, or erase what the model did not write.
        is_users: bool,
    },
}

#[derive(Debug, Clone, Copy)]
pub struct WrittenPath<'a> {
    pub path: &'a str,
    pub is_secret: bool,
    /// The file has a hard link that may lie outside the workspace.
    pub linked_outside: bool,
}

#[derive(Debug, Clone, Copy)]
pub enum Program<'a> {
    Shell(&'a str),
    Argv(&'a [String]),
}

/// What the jail lets a command change. For other effects it is always `ReadOnly`, and means nothing.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Access {
    ReadOnly,
    /// What the plugin's grant lets it write, apart from `.git` and `.deepreef`.
    Write,
    /// The repository too, apart from its config and hooks.
    GitWrite,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Decision {
    Allow {
        /// The mode, rule or answer that allows it.
        by: String,
        access: Access,
    },
    Ask {
        /// For the user.
        reason: Remark,
        scopes: &'static [Scope],
        /// What to add to [`Policy::remembered`](crate::Policy::remembered) for as long as a yes lasts.
        remember: Vec<Rule>,
        access: Access,
    },
    Deny {
        /// For the model: the cause, and what would change it.
        reason: String,
    },
}

impl Decision {
    pub(crate) fn allow(by: impl Into<String>) -> Self {
        Self::Allow { by: by.into(), access: Access::ReadOnly }
    }

    /// Offers the `lasting` scopes if there is something to remember.
    pub(crate) fn ask(reason: Gist, lasting: &'static [Scope], remember: Vec<Rule>) -> Self {
        let scopes = if remember.is_empty() { &[Scope::Once] } else { lasting };
        Self::Ask { reason: reason.into(), scopes, remember, access: Access::ReadOnly }
    }

    pub(crate) fn ask_once(reason: Gist) -> Self {
        Self::ask(reason, &[], Vec::new())
    }

    pub(crate) fn asked_by(rule: &Rule) -> Self {
        Self::ask_once(Gist::RuleAsks { rule: rule.to_string() })
    }

    pub(crate) fn deny(reason: impl Into<String>) -> Self {
        Self::Deny { reason: reason.into() }
    }

    pub(crate) fn denied_by(rule: &Rule, what: &str) -> Self {
        Self::deny(format!(
            "The rule `{rule}` in permissions.deny forbids {what}. Do not look for another way; \
             if the task needs it, tell the user."
        ))
    }

    pub(crate) fn not_granted(what: &str, table: &str, line: &str) -> Self {
        Self::deny(format!(
            "This plugin may not {what}. Its plugin.toml would need `{line}` under [{table}]."
        ))
    }

    pub(crate) fn with_access(mut self, given: Access) -> Self {
        if let Self::Allow { access, .. } | Self::Ask { access, .. } = &mut self {
            *access = given;
        }
        self
    }
}
