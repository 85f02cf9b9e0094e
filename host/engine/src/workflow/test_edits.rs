//! Tells an edit that adds to a test file from one that may make its tests demand less.

use std::collections::HashSet;

/// These switch off tests other than the one that they stand in.
const SWITCHES: &[&str] =
    &[".only(", "describe.skip(", "pytestmark", "allow_module_level", "SkipTest(", "#![cfg("];
/// How a line starts that opens a new test or helper.
#[rustfmt::skip]
const OPENINGS: &[&str] = &[
    "def ", "async ", "class ", "fn ", "func ", "function ", "fun ", "it(", "it.", "test(", "test.",
    "describe(", "describe.", "public ", "private ", "void ", "pub ", "mod ",
];
/// These open something only at the start of a line.
const DECLARATIONS: &[&str] = &["const ", "let ", "var ", "static ", "type ", "struct ", "impl "];
const DECORATORS: &[&str] = &["@", "#["];
const IMPORTS: &[&str] = &["from ", "import ", "use "];
/// How a line starts that can only add to what an existing test demands.
const HARMLESS: &[&str] = &["assert", "self.assert", "expect(", "#", "//", "\"", "}", ")", "]"];

/// What a unified diff adds and removes.
pub struct Hunks<'a> {
    blocks: Vec<Block<'a>>,
    added: HashSet<&'a str>,
    removed: HashSet<&'a str>,
}

/// A run of added lines.
struct Block<'a> {
    lines: Vec<&'a str>,
    /// How many lines of the old file are above it.
    place: usize,
}

impl<'a> Hunks<'a> {
    pub fn of(diff: &'a str) -> Self {
        let (mut blocks, mut removed, mut place) = (Vec::<Block>::new(), HashSet::new(), 0);
        for line in diff.lines().skip_while(|line| !line.starts_with("@@")) {
            match line.split_at_checked(1) {
                Some(("@", header)) => place = first_old_line(header).saturating_sub(1),
                Some(("+", text)) => match blocks.last_mut().filter(|it| it.place == place) {
                    Some(block) => block.lines.push(text),
                    None => blocks.push(Block { lines: vec![text], place }),
                },
                Some((sign @ ("-" | " "), text)) => {
                    removed.extend((sign == "-").then(|| essence(text)));
                    place += 1;
                }
                _ => {}
            }
        }
        let added = blocks.iter().flat_map(|block| &block.lines).map(|line| essence(line));
        Self { added: added.collect(), blocks, removed }
    }

    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.removed.is_empty()
    }

    pub fn adds_any(&self, marks: &[&str]) -> bool {
        self.added.iter().any(|line| marks.iter().any(|mark| line.contains(mark)))
    }

    /// A line that only moved is still there, and an import is no test.
    pub fn lost(&self) -> impl Iterator<Item = &'a str> {
        let gone = self.removed.difference(&self.added).copied();
        gone.filter(|line| !line.is_empty() && !is_import(line))
    }

    /// Whether one of these decorators was put on something that was there already.
    pub fn decorates_with(&self, decorators: &[&str], before: &str) -> bool {
        let before: Vec<_> = before.lines().collect();
        self.blocks.iter().any(|block| block.decorates(decorators, &before))
    }

    /// `before` is the whole file as it was.
    pub fn weaken(&self, before: &str) -> bool {
        let before: Vec<_> = before.lines().collect();
        let harms = |block: &Block| {
            block.intrudes()
                || block.decorates(DECORATORS, &before)
                || block.captures(&before)
                || self.redefines(block, &before)
        };
        self.adds_any(SWITCHES)
            || (self.adds_any(&["def setUp"]) && self.adds_any(&["skipTest("]))
            || self.lost().next().is_some()
            || self.swaps_import(&before)
            || self.blocks.iter().any(harms)
    }

    /// Whether a name that was imported now comes from another module.
    fn swaps_import(&self, before: &[&str]) -> bool {
        self.added.iter().filter_map(|line| import(line)).any(|(module, names)| {
            let mut earlier = before.iter().filter_map(|line| import(line));
            earlier.any(|(other, known)| other != module && !names.is_disjoint(&known))
        })
    }

    /// In Python a second definition of a name takes the place of the first.
    fn redefines(&self, block: &Block, before: &[&str]) -> bool {
        let (above, below) = before.split_at(block.place.min(before.len()));
        let is_inside = |line: &&&str| line.trim().is_empty() || depth(line) > 0;
        let class =
            above.iter().rev().take_while(is_inside).chain(below.iter().take_while(is_inside));
        let mut is_in_old_class = true;
        block.lines.iter().filter(|line| !self.removed.contains(essence(line))).any(|line| {
            is_in_old_class &= line.trim().is_empty() || depth(line) > 0;
            let Some(name) = defined(line) else { return false };
            let is_twin = |old: &&str| depth(old) == depth(line) && defined(old) == Some(name);
            let imports = |old: &&str| import(old).is_some_and(|(_, names)| names.contains(name));
            match depth(line) {
                0 => before.iter().any(|old| is_twin(old) || imports(old)),
                _ => is_in_old_class && name.starts_with("test") && class.clone().any(is_twin),
            }
        })
    }
}

impl Block<'_> {
    /// Whether it puts lines into an existing test that could change what it does, as a `return` can.
    fn intrudes(&self) -> bool {
        let is_option = |line: &str| {
            let name = line.trim_start().split_once('=').map(|(name, _)| name);
            starts(line, &["{ skip", "{ todo", "skip:", "todo:"])
                || name.is_some_and(|it| it.chars().all(is_in_name))
        };
        let is_item = |line: &str| line.trim_end().ends_with(',') && !is_option(line);
        let mut within = self.lines.iter().take_while(|line| !opens(line));
        within.any(|line| {
            !line.trim().is_empty() && !starts(line, HARMLESS) && !is_import(line) && !is_item(line)
        })
    }

    /// Whether it ends in a decorator, which then belongs to what is below it.
    fn decorates(&self, decorators: &[&str], before: &[&str]) -> bool {
        // A diff may just as well show a new test between a decorator and its twin.
        let is_shifted = self.lines.last() == before.get(self.place.wrapping_sub(1));
        let mut dangling = self.lines.iter().rev().take_while(|line| !starts(line, OPENINGS));
        !is_shifted && dangling.any(|line| starts(line, decorators))
    }

    /// Whether it opens something that takes in the rest of an existing test.
    fn captures(&self, before: &[&str]) -> bool {
        let next = before.iter().skip(self.place).find(|line| !line.trim().is_empty());
        let opening = self.lines.iter().rfind(|line| starts(line, &["def ", "async def "]));
        let is_shifted = self.lines.first() == before.get(self.place);
        !is_shifted && opening.zip(next).is_some_and(|(opening, next)| depth(next) > depth(opening))
    }
}

/// Of a hunk's header, as in `@ -12,6 +12,7 @@`.
fn first_old_line(header: &str) -> usize {
    let mut numbers = header.split(|c: char| !c.is_ascii_digit());
    numbers.find_map(|number| number.parse().ok()).unwrap_or(0)
}

/// A line without the comma that it gains when another follows it.
fn essence(line: &str) -> &str {
    line.trim_end().trim_end_matches(',')
}

fn depth(line: &str) -> usize {
    line.len() - line.trim_start().len()
}

fn starts(line: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| line.trim_start().starts_with(beginning))
}

fn opens(line: &str) -> bool {
    starts(line, OPENINGS)
        || starts(line, DECORATORS)
        || (depth(line) == 0 && (starts(line, DECLARATIONS) || defined(line).is_some()))
}

/// The name that a line of Python defines or assigns to.
fn defined(line: &str) -> Option<&str> {
    let line = line.trim_start().trim_start_matches("async ");
    let name = match line.strip_prefix("def ").or(line.strip_prefix("class ")) {
        Some(rest) => rest.split(['(', ':']).next()?,
        None => line.split_once(" = ")?.0,
    };
    name.chars().all(is_in_name).then_some(name)
}

fn is_in_name(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

fn is_import(line: &str) -> bool {
    starts(line, IMPORTS) || import(line).is_some()
}

/// The module and the names of a line that imports from one, as Python and JavaScript write it.
fn import(line: &str) -> Option<(&str, HashSet<&str>)> {
    let (module, names) = match line.trim().split_once(' ')? {
        ("from", rest) => rest.split_once(" import ")?,
        ("import", rest) => rest.split_once(" from ").map(|(names, module)| (module, names))?,
        (_, rest) => rest.split_once("= require(").map(|(names, module)| (module, names))?,
    };
    let names = names.split('#').next()?.split(|character| !is_in_name(character));
    let names = names.filter(|name| !matches!(*name, "" | "as" | "type"));
    Some((module.trim_matches(['"', '\'', ';', ')', ' ']), names.collect()))
}
