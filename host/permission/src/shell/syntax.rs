//! Walks the syntax tree of a script and visits every word and command in it.

use brush_parser::ast::{
    AssignmentName, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    ExtendedTestExpr, IoFileRedirectKind, IoFileRedirectTarget, IoRedirect, Program, RedirectList,
    SimpleCommand,
};
use brush_parser::{ParserOptions, Token};

use super::{Reader, Word, listed};

/// As `bash -c` reads a line, except that `~` stays text.
pub fn options() -> ParserOptions {
    ParserOptions {
        enable_extended_globbing: false,
        tilde_expansion_at_word_start: false,
        ..ParserOptions::default()
    }
}

impl Reader {
    pub(super) fn script(&mut self, text: &str) {
        self.nested(|reader| match reader.parse(text) {
            Some(program) => program.complete_commands.iter().for_each(|list| reader.list(list)),
            None => reader.unparsed(text),
        });
    }

    pub(super) fn tokens(&mut self, text: &str) -> Option<Vec<Token>> {
        self.budget.admits_script(text).then_some(())?;
        brush_parser::uncached_tokenize_str(text, &options().tokenizer_options()).ok()
    }

    fn parse(&mut self, text: &str) -> Option<Program> {
        let tokens = self.tokens(text).filter(|tokens| self.budget.admits_tokens(tokens))?;
        brush_parser::parse_tokens(&tokens, &options()).ok()
    }

    /// A shell runs the lines before a syntax error, so what looks like a command still counts.
    fn unparsed(&mut self, text: &str) {
        self.unknown();
        for part in text.split(['\n', ';', '&', '|', '(', ')', '`']) {
            let words = part.split_whitespace().skip_while(|word| {
                word.contains('=') || listed("! { if then elif else while until do", word)
            });
            let words = words.map(|word| Word::Literal(word.replace(['"', '\'', '\\'], "")));
            let words = Vec::from_iter(words);
            if !words.is_empty() {
                self.push(&words, false);
            }
        }
    }

    fn list(&mut self, list: &CompoundList) {
        let pipelines = list.0.iter().flat_map(|item| item.0.iter());
        pipelines.flat_map(|(_, pipeline)| &pipeline.seq).for_each(|command| self.command(command));
    }

    fn command(&mut self, command: &Command) {
        match command {
            Command::Simple(simple) => self.simple(simple),
            Command::Compound(compound, redirects) => {
                self.compound(compound);
                self.redirects(redirects);
            }
            Command::Function(function) => {
                self.side_effect();
                self.compound(&function.body.0);
                self.redirects(&function.body.1);
            }
            Command::ExtendedTest(test, redirects) => {
                // Its comparisons evaluate arithmetic, which can assign.
                self.side_effect();
                self.test(&test.expr);
                self.redirects(redirects);
            }
        }
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::Arithmetic(arithmetic) => {
                self.arithmetic(&arithmetic.expr.value);
                // The parser also takes the two subshells of `( (command) )` for arithmetic.
                self.script(&arithmetic.expr.value);
            }
            CompoundCommand::ArithmeticForClause(clause) => {
                let parts = [&clause.initializer, &clause.condition, &clause.updater];
                parts.into_iter().flatten().for_each(|part| self.arithmetic(&part.value));
                self.list(&clause.body.list);
            }
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list),
            CompoundCommand::ForClause(clause) => {
                self.assigns(&clause.variable_name);
                clause.values.iter().flatten().for_each(|value| _ = self.word(&value.value));
                self.list(&clause.body.list);
            }
            CompoundCommand::CaseClause(clause) => {
                self.word(&clause.value.value);
                for case in &clause.cases {
                    case.patterns.iter().for_each(|pattern| _ = self.word(&pattern.value));
                    case.cmd.iter().for_each(|list| self.list(list));
                }
            }
            CompoundCommand::IfClause(clause) => {
                self.list(&clause.condition);
                self.list(&clause.then);
                for branch in clause.elses.iter().flatten() {
                    branch.condition.iter().for_each(|list| self.list(list));
                    self.list(&branch.body);
                }
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
            CompoundCommand::Coprocess(coprocess) => {
                self.side_effect();
                coprocess.name.iter().for_each(|name| _ = self.word(&name.value));
                self.command(&coprocess.body);
            }
        }
    }

    fn test(&mut self, test: &ExtendedTestExpr) {
        match test {
            ExtendedTestExpr::And(left, right) | ExtendedTestExpr::Or(left, right) => {
                self.test(left);
                self.test(right);
            }
            ExtendedTestExpr::Not(inner) | ExtendedTestExpr::Parenthesized(inner) => {
                self.test(inner)
            }
            ExtendedTestExpr::UnaryTest(_, operand) => _ = self.word(&operand.value),
            ExtendedTestExpr::BinaryTest(_, left, right) => {
                self.word(&left.value);
                self.word(&right.value);
            }
        }
    }

    fn simple(&mut self, simple: &SimpleCommand) {
        let mut words = Vec::new();
        for item in simple.prefix.iter().flat_map(|prefix| &prefix.0) {
            if let Item::AssignmentWord(assignment, _) = item {
                match &assignment.name {
                    AssignmentName::VariableName(name) => self.assigns(name),
                    AssignmentName::ArrayElementName(..) => self.side_effect(),
                }
            }
            self.item(item);
        }
        words.extend(simple.word_or_name.iter().map(|name| self.word(&name.value)));
        words.extend(
            simple.suffix.iter().flat_map(|suffix| &suffix.0).filter_map(|it| self.item(it)),
        );
        self.run(&words);
    }

    fn item(&mut self, item: &Item) -> Option<Word> {
        match item {
            Item::IoRedirect(redirect) => {
                self.redirect(redirect);
                None
            }
            Item::Word(word) | Item::AssignmentWord(_, word) => Some(self.word(&word.value)),
            Item::ProcessSubstitution(_, subshell) => {
                self.list(&subshell.list);
                Some(Word::Unknown)
            }
        }
    }

    fn redirects(&mut self, redirects: &Option<RedirectList>) {
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    fn redirect(&mut self, redirect: &IoRedirect) {
        match redirect {
            IoRedirect::File(_, kind, target) => match target {
                IoFileRedirectTarget::Filename(path) => {
                    self.opens(&path.value, !matches!(kind, IoFileRedirectKind::Read));
                }
                IoFileRedirectTarget::Duplicate(target) => {
                    if !target.value.bytes().all(|byte| byte.is_ascii_digit() || byte == b'-') {
                        self.opens(&target.value, true);
                    }
                }
                IoFileRedirectTarget::ProcessSubstitution(_, subshell) => self.list(&subshell.list),
                IoFileRedirectTarget::Fd(_) => {}
            },
            IoRedirect::OutputAndError(path, _) => self.opens(&path.value, true),
            IoRedirect::HereString(_, word) => _ = self.word(&word.value),
            IoRedirect::HereDocument(_, here) if here.requires_expansion => {
                self.expansions_in(&here.doc.value);
            }
            IoRedirect::HereDocument(..) => {}
        }
    }

    fn opens(&mut self, path: &str, writes: bool) {
        // Reading `/dev/tcp/...` makes a connection.
        let is_harmless = self.word(path).literal().is_some_and(|path| {
            listed("/dev/null /dev/stdout /dev/stderr", path)
                || !writes && !path.starts_with("/dev/")
        });
        if !is_harmless {
            self.side_effect();
        }
    }
}
