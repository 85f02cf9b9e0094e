//! The undefined name that an error is about, in each language's wording.

/// The name that `message` says is used and not defined.
pub fn name(message: &str) -> Option<String> {
    message.lines().find_map(|line| {
        let readers = [python, javascript, typescript, rust, go, c];
        readers.iter().find_map(|read| read(line)).map(str::to_owned)
    })
}

fn python(line: &str) -> Option<&str> {
    let attribute =
        pattern!(r"AttributeError: .*?'([\w.]+)'.* (?:has no|have the) attribute '(\w+)'");
    if let Some([owner, attribute]) = attribute.groups(line) {
        // Nothing can be added to a built-in type: the fault is that the value has that type.
        let built_in = pattern!(
            r"^(?:NoneType|bool|int|float|complex|str|bytes|bytearray|list|tuple|range|dict(?:_\w+)?|(?:frozen)?set|object|function|method|generator|coroutine|map|filter|zip)$"
        );
        return (!built_in.is_match(owner)).then_some(attribute);
    }
    pattern!(r"(?:ImportError: cannot import|NameError:) name '(\w+)'").group(line)
}

fn javascript(line: &str) -> Option<&str> {
    pattern!(r"(?:Type|Reference)Error\b.*?([\w$]+)\)? is not (?:a function|a constructor|defined)")
        .group(line)
        .or_else(|| pattern!(r"(?:provide an export named|Named export) '([\w$]+)'").group(line))
}

fn typescript(line: &str) -> Option<&str> {
    pattern!(r"TS(?:2304|2305|2339|2551|2552|2724): .*?(?:name|named|member|Property) '([\w$]+)'")
        .group(line)
}

fn rust(line: &str) -> Option<&str> {
    pattern!(r"^error\[E0(?:405|412|422|425|432|433|599)\][^`]*`(?:\w+::)*(\w+)`").group(line)
}

fn go(line: &str) -> Option<&str> {
    pattern!(r"(?:^undefined: (?:\w+\.)?|has no field or method )(\w+)").group(line)
}

fn c(line: &str) -> Option<&str> {
    pattern!(r"^error: [‘'](\w+)[’'] (?:undeclared|was not declared)").group(line).or_else(|| {
        pattern!(r"^error: .*(?:undeclared \w+|declaration of function) [‘'](\w+)").group(line)
    })
}
