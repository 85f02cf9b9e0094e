//! Tells an edit that adds to a test file from one that may make its tests demand less.

use std::collections::HashSet;

const SWITCHES: &[&str] = &[
    "#[ignore",
    "mark.skip",
    "mark.xfail",
    "unittest.skip",
    "skipTest",
    ".skip(",
    ".Skip(",
    ".only(",
    "@Disabled",
    "@Ignore",
];
/// How a line starts that opens a new test or helper.
const OPENINGS: &[&str] = &[
    "def ",
    "async ",
    "class ",
    "fn ",
    "func ",
    "function ",
    "it(",
    "test(",
    "describe(",
    "public ",
    "mod ",
    "pub ",
    "private ",
    "void ",
    "fun ",
];
const DECORATORS: &[&str] = &["@", "#["];
const IMPORTS: &[&str] = &["from ", "import ", "use "];
/// How a line starts that can only add to what an existing test demands.
const HARMLESS: &[&str] = &["assert", "self.assert", "expect(", "#", "//"];

/// The lines of a unified diff's hunks, each with its sign.
pub struct Hunks<'a> {
    lines: Vec<&'a str>,
    added: HashSet<&'a str>,
}

impl<'a> Hunks<'a> {
    pub fn of(diff: &'a str) -> Self {
        let lines: Vec<_> = diff.lines().skip_while(|line| !line.starts_with("@@")).collect();
        let added = lines.iter().filter_map(|line| line.strip_prefix('+')).map(str::trim_end);
        Self { added: added.collect(), lines }
    }

    pub fn is_empty(&self) -> bool {
        self.lines.is_empty()
    }

    pub fn adds_any(&self, marks: &[&str]) -> bool {
        self.added.iter().any(|line| marks.iter().any(|mark| line.contains(mark)))
    }

    /// Whether this decorator was put on a test that was there already.
    pub fn adds_to_existing(&self, decorator: &str) -> bool {
        let has_it = |block: &[&str]| block.last().is_some_and(|line| starts(line, &[decorator]));
        self.blocks().any(|(above, block)| has_it(&block) && decorates(above, &block))
    }

    /// A line that only moved is still there, and an import is no test.
    pub fn lost(&self) -> impl Iterator<Item = &'a str> {
        let removed =
            self.lines.iter().filter_map(|line| line.strip_prefix('-')).map(str::trim_end);
        removed
            .filter(|line| !line.is_empty() && !self.added.contains(line) && !starts(line, IMPORTS))
    }

    /// `before` is the whole file as it was.
    pub fn weaken(&self, before: &str) -> bool {
        self.adds_any(SWITCHES)
            || self.lost().next().is_some()
            || self.swaps_import(before)
            || self.blocks().any(|(above, block)| {
                intrudes(&block) || decorates(above, &block) || self.redefines(&block, before)
            })
    }

    /// Each run of added lines, with the line above it.
    fn blocks(&self) -> impl Iterator<Item = (&'a str, Vec<&'a str>)> {
        let runs = self.lines.chunk_by(|_, next| next.starts_with('+'));
        runs.map(|run| {
            let mut lines = run.iter().map(|line| line.get(1..).unwrap_or_default());
            (lines.next().unwrap_or_default(), lines.collect())
        })
    }

    /// Whether a name that was imported now comes from another module.
    fn swaps_import(&self, before: &str) -> bool {
        self.added.iter().filter_map(|line| import(line)).any(|(module, names)| {
            let mut earlier = before.lines().filter_map(import);
            earlier.any(|(other, known)| other != module && !names.is_disjoint(&known))
        })
    }

    /// In Python a second function of one name takes the place of the first.
    fn redefines(&self, block: &[&str], before: &str) -> bool {
        let is_moved = |line: &str| self.lines.iter().any(|it| it.strip_prefix('-') == Some(line));
        let outside_new_class = block.iter().take_while(|line| !starts(line, &["class "]));
        outside_new_class
            .filter(|line| !is_moved(line))
            .filter_map(|line| line.split_once('('))
            .any(|(head, _)| {
                starts(head, &["def test", "async def test"])
                    && before
                        .lines()
                        .any(|line| line.split_once('(').is_some_and(|it| it.0 == head))
            })
    }
}

fn starts(line: &str, beginnings: &[&str]) -> bool {
    beginnings.iter().any(|beginning| line.trim_start().starts_with(beginning))
}

/// Whether lines were put into an existing test that could change what it does, as a `return` can.
fn intrudes(block: &[&str]) -> bool {
    let is_opening = |line: &str| starts(line, OPENINGS) || starts(line, DECORATORS);
    let mut within = block.iter().take_while(|line| !is_opening(line));
    within.any(|line| !line.trim().is_empty() && !starts(line, HARMLESS) && !starts(line, IMPORTS))
}

/// Whether the block ends in a decorator, which then belongs to the existing test below it.
fn decorates(above: &str, block: &[&str]) -> bool {
    // A diff may just as well show a new test between a decorator and its twin.
    let is_shifted = block.last() == Some(&above);
    let last = block.iter().rfind(|line| starts(line, OPENINGS) || starts(line, DECORATORS));
    !is_shifted && last.is_some_and(|line| starts(line, DECORATORS))
}

/// The module and the names of a line that imports from one, as Python and JavaScript write it.
fn import(line: &str) -> Option<(&str, HashSet<&str>)> {
    let (module, names) = match line.trim().split_once(' ')? {
        ("from", rest) => rest.split_once(" import ")?,
        ("import", rest) => rest.split_once(" from ").map(|(names, module)| (module, names))?,
        _ => return None,
    };
    let names = names.split('#').next()?.split(|c: char| !c.is_alphanumeric() && c != '_');
    let names = names.filter(|name| !matches!(*name, "" | "as" | "type"));
    Some((module.trim_matches(['"', '\'', ';', ' ']), names.collect()))
}
