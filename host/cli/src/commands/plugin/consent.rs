//! Showing what a plugin would be granted, and letting the user say yes, no or less.

use deepreef_config::Home;
use deepreef_runtime::{Descriptor, Narrowing, RightKind};

use super::rights::{self, Right};
use super::show;
use crate::args::GrantArgs;
use crate::failure::{Failure, Result};
use crate::terminal::{ask, confirm, is_attended, say};

/// What the user is asked about.
pub struct Proposal<'a> {
    pub asked: &'a Descriptor,
    /// What they withheld before, which stays withheld.
    pub narrowing: Narrowing,
    /// What they agreed to before. Only what goes beyond it is shown.
    pub agreed: Option<Descriptor>,
    /// What else they should know. With any of these they are always asked.
    pub remarks: Vec<String>,
}

/// The narrowing that the user agrees to.
pub fn obtain(home: &Home, proposal: Proposal, args: &GrantArgs) -> Result<Narrowing> {
    let Proposal { asked, mut narrowing, agreed, remarks } = proposal;
    narrow_by_flags(&mut narrowing, args);
    let had = agreed.map(|agreed| rights::of(home, &agreed)).transpose()?;
    let title = show::title(&asked.manifest);
    if had.is_none() {
        say(show::summary(asked));
    }
    loop {
        let mut granted = asked.clone();
        narrowing.apply(&mut granted);
        let mut news = rights::of(home, &granted)?;
        news.retain(|right| !had.as_ref().is_some_and(|had| right.is_among(had)));
        match (had.is_some(), news.is_empty()) {
            (true, true) if remarks.is_empty() => return Ok(narrowing),
            (true, true) => say(format_args!("{title} would get no more than before.")),
            (true, false) => {
                say(format_args!("{title} would get more than before. It could also:"))
            }
            (false, true) => say(format_args!("{title} asks for no rights.")),
            (false, false) => say(format_args!("{title} could:")),
        }
        news.iter().for_each(say);
        remarks.iter().for_each(say);
        if args.yes || !is_attended() || news.is_empty() {
            return confirm("Install it?", args.yes).map(|()| narrowing);
        }
        match answer("Allow this? [y]es, [N]o, [l]ess: ")?.to_lowercase().as_str() {
            "y" | "yes" => return Ok(narrowing),
            "l" | "less" => {
                narrow_by_asking(&mut narrowing, &news, had.as_deref().unwrap_or_default())?
            }
            _ => return Err(declined()),
        }
    }
}

fn narrow_by_flags(Narrowing(allowed): &mut Narrowing, args: &GrantArgs) {
    let restated = args.with.iter().chain(args.only.iter().map(|(kind, _)| kind));
    restated.for_each(|kind| drop(allowed.remove(kind)));
    for (kind, item) in &args.only {
        allowed.entry(*kind).or_default().push(item.clone());
    }
    allowed.extend(args.without.iter().map(|kind| (*kind, Vec::new())));
}

fn narrow_by_asking(Narrowing(allowed): &mut Narrowing, rights: &[Right], had: &[Right]) -> Result {
    let mut kinds: Vec<RightKind> = rights.iter().map(|right| right.kind).collect();
    kinds.dedup();
    for kind in kinds {
        let or_items = if kind.has_items() { ", or list all that it may have" } else { "" };
        let answer = answer(&format!("Keep `{kind}`? [Y]es, [n]o{or_items}: "))?;
        let items = match answer.to_lowercase().as_str() {
            "" | "y" | "yes" => continue,
            _ if !kind.has_items() => Vec::new(),
            // No to what is new leaves what it had.
            "n" | "no" => {
                had.iter().filter(|it| it.kind == kind).map(|it| it.item.clone()).collect()
            }
            _ => answer.split(',').map(|item| item.trim().to_owned()).collect(),
        };
        allowed.insert(kind, items);
    }
    Ok(())
}

fn answer(question: &str) -> Result<String> {
    ask(question).ok_or_else(declined)
}

fn declined() -> Failure {
    Failure::needs_user("nothing was changed")
}
