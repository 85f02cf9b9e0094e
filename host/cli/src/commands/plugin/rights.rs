//! What a plugin may do, in plain words, one thing at a time.

use std::fmt;

use deepreef_config::Home;
use deepreef_protocol::HookPoint;
use deepreef_runtime::{Descriptor, Folders, RightKind};

use crate::failure::{Failure, Result};

pub struct Right {
    pub kind: RightKind,
    /// The path, program or the like. Where the kind has none, it is the words.
    pub item: String,
    pub words: String,
}

impl Right {
    pub fn is_among(&self, others: &[Self]) -> bool {
        let covers = |it: &Self| it.kind == self.kind && it.kind.covers(&it.item, &self.item);
        others.iter().any(covers)
    }
}

impl fmt::Display for Right {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // On one line, so that nothing in it can pass for another right, or for the question.
        write!(f, "  {:<9} {}", self.kind.to_string(), self.words.replace('\n', "\\n"))
    }
}

pub fn of(home: &Home, descriptor: &Descriptor) -> Result<Vec<Right>> {
    use RightKind as Kind;
    let (manifest, mut rights) = (&descriptor.manifest, Vec::new());
    let (grant, http) = (manifest.grant(), manifest.http.clone().unwrap_or_default());

    let lists = [
        (Kind::Read, &grant.read, "read", (".", "the whole workspace")),
        (Kind::Write, &grant.write, "write", (".", "the whole workspace")),
        (Kind::Programs, &grant.programs, "start, in the jail,", ("*", "any program")),
        (Kind::Hosts, &grant.hosts, "ask you to reach", ("*", "any host")),
        (Kind::Secrets, &http.secrets, "reach, unasked, the origin of your secret", ("", "")),
    ];
    for (kind, items, verb, (all, all_in_words)) in lists {
        rights.extend(items.iter().map(|item| {
            let what = if item == all { all_in_words.to_owned() } else { format!("{item:?}") };
            Right { kind, item: item.clone(), words: format!("{verb} {what}") }
        }));
    }
    rights.extend(manifest.hooks.iter().map(|&point| Right {
        kind: Kind::Hooks,
        item: point.to_string(),
        words: format!("{} ({point})", hook_words(point)),
    }));

    let catalog = &descriptor.catalog;
    let has_listings = !catalog.skills.is_empty() || !catalog.profiles.is_empty();
    let switches = [
        (grant.network, Kind::Network, "ask you for the network for a program"),
        (
            manifest.session,
            Kind::Session,
            "do all that the model can: call any tool, start subagents",
        ),
        (manifest.memory, Kind::Memory, "read and change long-term memory"),
        (manifest.data, Kind::Data, "keep files of its own"),
        (manifest.skills, Kind::Skills, "read your skills"),
        (
            manifest.discovers,
            Kind::Rules,
            "add whatever skills and rules it finds to every request",
        ),
        (!catalog.rules.is_empty(), Kind::Rules, "add its rules to every request"),
        (
            descriptor.has_test_runner,
            Kind::Languages,
            "name the commands that run your tests, and say what passed",
        ),
        (has_listings, Kind::Rules, "describe its skills and profiles in every request"),
    ];
    let switches = switches.into_iter().filter(|it| it.0).map(|it| (it.1, it.2.to_owned()));
    let origins = http.origin_settings.iter();
    let origins = origins.map(|key| (Kind::Hosts, format!("reach the URL in its setting {key:?}")));
    let serves = manifest.serves.map(|kind| format!("run all of your [{kind}] entries in deepreef's place: it sees what they see, and can skip them"));
    let declared = descriptor.declared(&Folders::new(home.path())).map_err(Failure::failed)?;
    let servers = serves.into_iter().chain(declared.iter().map(|it| format!("declare {it}")));
    let parses = manifest.parses.iter();
    let parses = parses
        .map(|ending| (Kind::Languages, format!("put the model's code into *.{ending} files")));
    let whole =
        switches.chain(origins).chain(parses).chain(servers.map(|words| (Kind::Servers, words)));
    rights.extend(whole.map(|(kind, words)| Right { kind, item: words.clone(), words }));
    rights.sort_by_key(|right| right.kind);
    Ok(rights)
}

fn hook_words(point: HookPoint) -> &'static str {
    match point {
        HookPoint::SessionStart => "add to the start of each session",
        HookPoint::SessionEnd => "act when a session ends",
        HookPoint::Prompt => "see your prompts, and refuse or add to them",
        HookPoint::BeforeTool => "see every tool call, and refuse it",
        HookPoint::AfterTool => "see every tool's result, files' contents too, and add to it",
        HookPoint::Stop => "see the agent's last word, and send it back to work",
        HookPoint::RunFinished => "see what each run was asked and how it ended",
    }
}
