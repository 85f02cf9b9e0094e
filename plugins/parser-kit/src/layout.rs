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

/// Whether `new` is already indented as `old` is, apart from its first line. Measuring can mistake a
/// continuation line for a level, so code that fits is better left as it is.
pub fn fits(old: &Excerpt, new: &Excerpt) -> bool {
    let [old, new] = [old, new].map(|code| {
        let mut lines = code.lines().split_off(1);
        lines.retain(|line| !line.code().is_empty());
        lines
    });
    let outermost = |lines: &[Line]| lines.iter().map(|line| line.indentation().len()).min();
    let has_moved = |line: &Line| {
        let mut copies = old.iter().filter(|it| it.code() == line.code()).peekable();
        copies.peek().is_some() && copies.all(|it| it.indentation() != line.indentation())
    };
    let is_new_level = |line: &Line| old.iter().all(|it| it.indentation() != line.indentation());
    outermost(&old) == outermost(&new) && !new.iter().any(|it| has_moved(it) || is_new_level(it))
}

/// The indentation that a signature had, judging by the lines after it. Models often drop it from
/// the first line alone.
fn implied_base(rest: &[Line]) -> &str {
    let body = shallowest_under("", rest).unwrap_or_default();
    // A bracket that the signature opened is closed at the signature's own level.
    let outermost =
        rest.iter().map(Line::indentation).min_by_key(|it| it.len()).unwrap_or_default();
    let mut outermost_lines = rest.iter().filter(|line| line.indentation() == outermost);
    if outermost_lines.all(|line| closes_bracket(line) || matches!(line.code(), "{" | "where")) {
        return outermost;
    }
    // Otherwise the body is one step deeper, and a block inside it shows how wide a step is.
    let step = |pair: &[Line]| pair[1].indentation().len().checked_sub(pair[0].indentation().len());
    let steps = rest.windows(2).filter(|pair| opens_level(&pair[0])).filter_map(step);
    let step = steps.filter(|step| *step > 0 && body.len().is_multiple_of(*step)).min();
    step.and_then(|step| body.get(step..)).unwrap_or_default()
}

fn closes_bracket(line: &Line) -> bool {
    line.code().starts_with([')', ']', '}'])
}

/// Whether `line` is a whole statement head, after which the code goes one level deeper.
fn opens_level(line: &Line) -> bool {
    let code = line.code();
    let is_whole = code.matches('(').count() == code.matches(')').count();
    is_whole && code.len() > 1 && code.ends_with([':', '{'])
}

/// The least indentation beyond `base` among `lines`, leaving out those that close a bracket.
fn shallowest_under<'a>(base: &str, lines: &'a [Line]) -> Option<&'a str> {
    let inner = lines.iter().filter(|line| !closes_bracket(line));
    let steps = inner.filter_map(|line| line.indentation().strip_prefix(base));
    steps.filter(|step| !step.is_empty()).min_by_key(|step| step.len())
}
