//! Showing what a plugin would be granted, and letting the user say yes, no or less.

use deepreef_config::Home;
use deepreef_runtime::{Descriptor, Narrowing, Record, RightKind};

use super::rights::{self, Right};
use crate::args::GrantArgs;
use crate::failure::{Failure, Result};
use crate::terminal::{ask, confirm, is_attended, say};

/// The narrowing that the user agrees to. What they had withheld from `earlier` stays withheld, and
/// they are asked only if the plugin would get more than that had.
pub fn obtain(
    home: &Home,
    asked: &Descriptor,
    earlier: Option<&Record>,
    args: &GrantArgs,
) -> Result<Narrowing> {
    let mut narrowing = earlier.map(|it| it.terms.narrowing.clone()).unwrap_or_default();
    narrow_by_flags(&mut narrowing, args);
    let had = earlier.map(|earlier| rights::of(home, &earlier.granted())).transpose()?;
    let title = super::show::title(&asked.manifest);
    loop {
        let mut granted = asked.clone();
        narrowing.apply(&mut granted);
        let mut news = rights::of(home, &granted)?;
        match &had {
            Some(had) => {
                news.retain(|right| !right.is_among(had));
                if news.is_empty() {
                    return Ok(narrowing);
                }
                say(format_args!("{title} would get more than before. It could also:"));
            }
            None if news.is_empty() => say(format_args!("{title} could touch nothing.")),
            None => say(format_args!("{title} could:")),
        }
        news.iter().for_each(say);
        if args.yes || !is_attended() || news.is_empty() {
            return confirm("Install it?", args.yes).map(|()| narrowing);
        }
        match answer("Allow this? [y]es, [N]o, [l]ess: ")?.to_lowercase().as_str() {
            "y" | "yes" => return Ok(narrowing),
            "l" | "less" => narrow_by_asking(&mut narrowing, &news)?,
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

fn narrow_by_asking(Narrowing(allowed): &mut Narrowing, rights: &[Right]) -> Result {
    let mut kinds: Vec<RightKind> = rights.iter().map(|right| right.kind).collect();
    kinds.dedup();
    for kind in kinds {
        let or_items = if kind.has_items() { ", or list all that it may have" } else { "" };
        let answer = answer(&format!("Keep `{kind}`? [Y]es, [n]o{or_items}: "))?;
        let items = match answer.to_lowercase().as_str() {
            "" | "y" | "yes" => continue,
            "n" | "no" => Vec::new(),
            _ if !kind.has_items() => Vec::new(),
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
