//! Measuring how code is indented, and converting it to another indentation.

use deepreef_sdk::parser::DefinitionKind;

use crate::excerpt::Line;
use crate::text::indentation_at;
use crate::{Excerpt, Language, Range, Source};

/// One level of indentation where neither the file nor the reply shows one.
pub const DEFAULT_UNIT: &str = "    ";

/// How a definition is indented.
#[derive(Clone, PartialEq, Eq)]
pub struct Layout {
    /// The indentation of its signature.
    pub base: String,
    /// What each level adds. `None` if the code has no second level.
    pub unit: Option<String>,
}

impl Layout {
    /// Measures the code in `range`.
    pub fn of<L: Language>(source: &Source<L>, range: &Range) -> Self {
        let mut lines = source.excerpt(range.clone()).lines();
        lines.retain(|line| !line.code().is_empty());
        let rest = lines.get(1..).unwrap_or_default();
        let base = match indentation_at(&source.text, range.start) {
            "" => implied_base(rest),
            base => base,
        };
        let has_levels = lines.iter().any(|line| line.code().ends_with([':', '{', '(', '[']));
        let unit = shallowest_under(base, rest).filter(|_| has_levels);
        Self { base: base.to_owned(), unit: unit.map(str::to_owned) }
    }

    /// The unit of the first function in `source` that shows one, or else of the first type.
    pub fn unit_of<L: Language>(source: &Source<L>) -> Option<String> {
        let of_kind = |kind| source.syntax.items.iter().filter(move |item| item.kind == kind);
        let mut items = of_kind(DefinitionKind::Function).chain(of_kind(DefinitionKind::Type));
        items.find_map(|item| Self::of(source, &item.declaration).unit)
    }

    /// Re-indents `excerpt` from this layout to `target`.
    pub fn convert(&self, excerpt: &mut Excerpt, target: &Self) {
        if self == target {
            return;
        }
        excerpt.map_indentation(|margin| {
            let mut converted = target.base.clone();
            let mut rest = margin.strip_prefix(&self.base).unwrap_or_default();
            if let (Some(from), Some(to)) = (&self.unit, &target.unit) {
                while let Some(shorter) = rest.strip_prefix(from) {
                    converted.push_str(to);
                    rest = shorter;
                }
            }
            converted + rest
        });
    }
}

/// The indentation that a signature had, judging by the lines after it. Models often drop it from
/// the first line alone.
fn implied_base(rest: &[Line]) -> &str {
    let body = shallowest_under("", rest).unwrap_or_default();
    if let Some(last) = rest.last().filter(|last| last.code().starts_with('}'))
        && rest.iter().all(|line| line.indentation().len() >= last.indentation().len())
        && !rest.iter().any(|line| opens_level(line) && line.indentation() == last.indentation())
    {
        return last.indentation();
    }
    let step = |pair: &[Line]| pair[1].indentation().len().checked_sub(pair[0].indentation().len());
    let first_step = rest.windows(2).find(|pair| opens_level(&pair[0])).and_then(step);
    match first_step {
        Some(step) if step > 1 && body.len().is_multiple_of(step) => &body[step.min(body.len())..],
        _ => "",
    }
}

/// Whether `line` is a whole statement head, after which the code goes one level deeper.
fn opens_level(line: &Line) -> bool {
    let code = line.code();
    let is_whole = code.matches('(').count() == code.matches(')').count();
    is_whole && code.len() > 1 && code.ends_with([':', '{'])
}

/// The least indentation beyond `base` among `lines`, leaving out those that close a bracket.
fn shallowest_under<'a>(base: &str, lines: &'a [Line]) -> Option<&'a str> {
    let inner = lines.iter().filter(|line| !line.code().starts_with([')', ']', '}']));
    let steps = inner.filter_map(|line| line.indentation().strip_prefix(base));
    steps.filter(|step| !step.is_empty()).min_by_key(|step| step.len())
}
