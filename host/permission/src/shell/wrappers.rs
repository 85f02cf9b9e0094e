//! Programs that start other programs, and how to find the command that each would start.

use super::{Reader, Word, base_name, listed, literals};

pub const SHELLS: &str = "sh bash dash ash ksh zsh";

struct Wrapper {
    name: &'static str,
    /// A trailing `=` marks one that takes a value. Any other option makes the command unknown.
    options: &'static str,
    /// How many words stand between the options and the command.
    operands: usize,
    /// It adds nothing that a rule should have to allow.
    is_neutral: bool,
}

const fn neutral(name: &'static str, operands: usize, options: &'static str) -> Wrapper {
    Wrapper { name, options, operands, is_neutral: true }
}

const fn potent(name: &'static str, operands: usize, options: &'static str) -> Wrapper {
    Wrapper { name, options, operands, is_neutral: false }
}

const WRAPPERS: &[Wrapper] = &[
    neutral("builtin", 0, ""),
    neutral("command", 0, "-p"),
    neutral("env", 0, "-i -0 -u= -C= --ignore-environment --unset= --chdir="),
    neutral("exec", 0, "-c -l"),
    neutral("nice", 0, "-n= --adjustment= -0 -1 -2 -3 -4 -5 -6 -7 -8 -9"),
    neutral("nohup", 0, ""),
    neutral("stdbuf", 0, "-i= -o= -e= --input= --output= --error="),
    neutral("time", 0, "-p -v -l -f= --portability --verbose --format="),
    neutral("timeout", 1, "-v -k= -s= --foreground --preserve-status --kill-after= --signal="),
    neutral(
        "xargs",
        0,
        "-0 -r -t -x -a= -d= -E= -I= -L= -n= -P= -s= --null --no-run-if-empty --verbose \
         --arg-file= --delimiter= --max-args= --max-procs=",
    ),
    potent("busybox", 0, ""),
    potent("chroot", 1, ""),
    potent("doas", 0, "-n -u="),
    potent("flock", 1, "-n -o -s -x -E= -w="),
    potent("ionice", 0, "-t -c= -n="),
    potent("setsid", 0, "-c -f -w"),
    potent("strace", 0, "-c -f -t -e= -o= -s="),
    potent("sudo", 0, "-b -E -H -k -n -S -D= -g= -p= -u= --non-interactive --group= --user="),
    potent("taskset", 1, "-a -c"),
];

pub fn is_wrapper(name: &str) -> bool {
    WRAPPERS.iter().any(|wrapper| wrapper.name == name)
}

impl Reader {
    /// Lists a command, and whatever it would start.
    pub(super) fn run(&mut self, words: &[Word]) {
        let Some((program, arguments)) = words.split_first() else { return };
        let Some(program) = program.literal() else { return self.unknown() };
        let mut is_neutral = false;
        self.nested(|reader| is_neutral = reader.started_by(program, arguments));
        // `./env` could be anything.
        self.push(words, is_neutral && !program.contains('/'));
    }

    /// Lists what `program` would start, and says whether it does nothing else.
    fn started_by(&mut self, program: &str, arguments: &[Word]) -> bool {
        let first = arguments.first().and_then(Word::literal);
        match base_name(program) {
            "git" => return self.git(program, arguments),
            "command" if matches!(first, Some("-v" | "-V")) => return true,
            "eval" => {
                self.script_of(after_dashes(arguments));
                return true;
            }
            name if listed(SHELLS, name) => return self.shell(arguments),
            "find" => self.find(arguments),
            "trap" => self.script_of(after_dashes(arguments).get(..1).unwrap_or_default()),
            "source" | "." if is_stream(arguments.first()) => self.unknown(),
            "alias" | "hash" | "parallel" | "su" | "watch" => self.unknown(),
            name => {
                let Some(wrapper) = WRAPPERS.iter().find(|it| it.name == name) else {
                    return false;
                };
                match self.wrapped(wrapper, arguments) {
                    Some(command) => self.run(&command),
                    None => self.unknown(),
                }
                return wrapper.is_neutral;
            }
        }
        false
    }

    fn script_of(&mut self, words: &[Word]) {
        match literals(words) {
            Some(words) => self.script(&words.join(" ")),
            None => self.unknown(),
        }
    }

    fn shell(&mut self, mut arguments: &[Word]) -> bool {
        let mut flags = String::new();
        while let [Word::Literal(option), rest @ ..] = arguments
            && option.starts_with(['-', '+'])
        {
            let mut values = 0;
            match option.as_str() {
                "--version" | "--help" => return false,
                "--rcfile" | "--init-file" => values = 1,
                long if long.starts_with("--") => {}
                short => {
                    flags.push_str(short);
                    values = short.matches(['o', 'O']).count();
                }
            }
            arguments = rest.get(values..).unwrap_or_default();
        }
        if flags.contains('c') {
            self.script_of(arguments.get(..1).unwrap_or_default());
            return flags.chars().all(|flag| "-celouvx".contains(flag));
        }
        if flags.contains('s') || is_stream(arguments.first()) {
            self.unknown();
        }
        false
    }

    fn find(&mut self, arguments: &[Word]) {
        if arguments.contains(&Word::Unknown) {
            self.unknown();
        }
        let is = |list, word: &Word| word.literal().is_some_and(|word| listed(list, word));
        // An action's name can also be the value of a test, so each one is taken for an action.
        for (at, _) in
            arguments.iter().enumerate().filter(|(_, it)| is("-exec -execdir -ok -okdir", it))
        {
            let rest = &arguments[at + 1..];
            let ends = |end: &usize| {
                is(";", &rest[*end]) || is("+", &rest[*end]) && is("{}", &arguments[at + end])
            };
            let command = &rest[..(0..rest.len()).find(ends).unwrap_or(rest.len())];
            if !self.budget.admits_words(rest.len()) {
                return self.unknown();
            }
            self.run(&replacing("{}", command));
        }
    }

    /// The command that a wrapper would start, if that can be told.
    fn wrapped(&mut self, wrapper: &Wrapper, arguments: &[Word]) -> Option<Vec<Word>> {
        let mut rest = arguments.iter();
        let mut placeholder = None;
        while let Some(Word::Literal(option)) = rest.as_slice().first()
            && option.starts_with('-')
        {
            rest.next();
            if option == "--" {
                break;
            }
            if let Some((name, attached)) = wrapper.valued_option(option)? {
                let value = if attached.is_empty() { rest.next()?.literal()? } else { attached };
                placeholder = placeholder.or((name == "-I").then_some(value));
            }
        }
        for _ in 0..wrapper.operands {
            rest.next()?.literal()?;
        }
        while listed("env sudo time", wrapper.name)
            && let Some(Word::Literal(word)) = rest.as_slice().first()
            && let Some((name, _)) = word.split_once('=')
        {
            self.assigns(name);
            rest.next();
        }
        let command = rest.as_slice();
        match (command, placeholder) {
            ([Word::Literal(option), ..], _) if option.starts_with('-') => None,
            (_, Some(placeholder)) => Some(replacing(placeholder, command)),
            ([_, ..], None) if wrapper.name == "xargs" => {
                Some([command, &[Word::Unknown]].concat())
            }
            _ => Some(command.to_vec()),
        }
    }
}

impl Wrapper {
    /// Reads one word of options, all of which must be known. If the last takes a value, gives its
    /// name and as much of the value as is attached.
    fn valued_option<'a>(&self, word: &'a str) -> Option<Option<(String, &'a str)>> {
        let takes_value = |name: &str| listed(self.options, &format!("{name}="));
        if word.starts_with("--") {
            let (name, value) = word.split_once('=').unwrap_or((word, ""));
            let is_valued = takes_value(name) && !word.ends_with('=');
            return if is_valued {
                Some(Some((name.to_owned(), value)))
            } else {
                listed(self.options, word).then_some(None)
            };
        }
        for (at, letter) in word.char_indices().skip(1) {
            let name = format!("-{letter}");
            if takes_value(&name) {
                return Some(Some((name, &word[at + 1..])));
            }
            listed(self.options, &name).then_some(())?;
        }
        Some(None)
    }
}

fn after_dashes(arguments: &[Word]) -> &[Word] {
    match arguments {
        [Word::Literal(first), rest @ ..] if first == "--" => rest,
        _ => arguments,
    }
}

/// Whether a script with this name may be something that the line itself makes up.
fn is_stream(script: Option<&Word>) -> bool {
    script
        .and_then(Word::literal)
        .is_none_or(|it| it.starts_with("/dev/") || it.starts_with("/proc/"))
}

fn replacing(placeholder: &str, words: &[Word]) -> Vec<Word> {
    let replace = |word: &Word| match word.literal() {
        Some(text) if text.contains(placeholder) => Word::Unknown,
        _ => word.clone(),
    };
    words.iter().map(replace).collect()
}
