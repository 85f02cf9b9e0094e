//! What the tokens of each language look like. Lists of words are separated by spaces.

use ratatui::style::Style;

use crate::text::style::{ASIDE, GOOD};

pub struct Language {
    /// In lower case, with its files' extensions.
    pub names: &'static str,
    pub family: Family,
    /// The marks that make a comment of the rest of a line.
    pub comments: &'static str,
    /// The first that matches wins.
    pub enclosures: &'static [Enclosure],
    pub keywords: &'static str,
    /// Those that are not capitalised.
    pub types: &'static str,
    pub ignores_case: bool,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Family {
    Code,
    Shell,
    /// Keys and values.
    Data,
    Markup,
    Diff,
}

/// A string, or a comment with a mark at each end.
pub struct Enclosure {
    pub open: &'static str,
    pub close: &'static str,
    pub reach: Reach,
    pub has_escapes: bool,
    pub style: Style,
}

/// How far off its end may be. A mark with no end in reach is punctuation.
#[derive(Clone, Copy, PartialEq)]
pub enum Reach {
    Character,
    Line,
    Lines,
}

const fn string(mark: &'static str, reach: Reach) -> Enclosure {
    Enclosure { open: mark, close: mark, reach, has_escapes: true, style: GOOD }
}

const fn verbatim(open: &'static str, close: &'static str, style: Style) -> Enclosure {
    Enclosure { open, close, reach: Reach::Lines, has_escapes: false, style }
}

const DOUBLE: Enclosure = string("\"", Reach::Line);
const SINGLE: Enclosure = string("'", Reach::Line);
const TRIPLE: Enclosure = string("\"\"\"", Reach::Lines);
const CHARACTER: Enclosure = string("'", Reach::Character);
const BLOCK: Enclosure = verbatim("/*", "*/", ASIDE);

pub const CONSTANTS: &str = "true false null nil none undefined True False None NULL nullptr";
/// A function's name comes next.
pub const DEFINERS: &str = "fn def defp func fun function sub";

const LIKE_C: Language = Language {
    names: "",
    family: Family::Code,
    comments: "//",
    enclosures: &[BLOCK, TRIPLE, DOUBLE, CHARACTER],
    keywords: "",
    types: "",
    ignores_case: false,
};
const SCRIPT: Language =
    Language { comments: "#", enclosures: &[TRIPLE, DOUBLE, SINGLE], ..LIKE_C };

#[rustfmt::skip]
pub static LANGUAGES: &[Language] = &[
    Language {
        names: "rust rs",
        enclosures: &[BLOCK, verbatim("r#\"", "\"#", GOOD), verbatim("r\"", "\"", GOOD), string("\"", Reach::Lines), CHARACTER],
        keywords: "as async await break const continue crate dyn else enum extern fn for if impl in let loop match \
            mod move mut pub ref return self static struct super trait type unsafe use where while",
        types: "bool char str u8 u16 u32 u64 u128 usize i8 i16 i32 i64 i128 isize f32 f64",
        ..LIKE_C
    },
    Language {
        names: "python python3 py pyi",
        enclosures: &[TRIPLE, string("'''", Reach::Lines), DOUBLE, SINGLE],
        keywords: "and as assert async await break case class continue def del elif else except finally for from \
            global if import in is lambda match nonlocal not or pass raise return try while with yield",
        types: "bool bytes dict float int list object set str tuple self",
        ..SCRIPT
    },
    Language {
        names: "javascript js jsx mjs cjs typescript ts tsx mts",
        enclosures: &[BLOCK, string("`", Reach::Lines), DOUBLE, SINGLE],
        keywords: "abstract as async await break case catch class const continue declare default delete do else enum \
            export extends finally for from function if implements import in instanceof interface keyof let new of \
            private protected public readonly return static super switch this throw try type typeof var while yield",
        types: "any bigint boolean never number object string unknown void",
        ..LIKE_C
    },
    Language {
        names: "go golang",
        enclosures: &[BLOCK, verbatim("`", "`", GOOD), DOUBLE, CHARACTER],
        keywords: "break case chan const continue default defer else fallthrough for func go goto if import \
            interface map package range return select struct switch type var",
        types: "any bool byte error float32 float64 int int32 int64 rune string uint uint8 uint32 uint64",
        ..LIKE_C
    },
    Language {
        names: "c h c++ cpp cc cxx hpp cuda cu objc",
        keywords: "#define #elif #else #endif #if #ifdef #ifndef #include #pragma auto break case catch class const \
            constexpr continue default delete do else enum explicit extern for goto if inline namespace new noexcept \
            operator override private protected public return sizeof static struct switch template this throw try \
            typedef typename union using virtual volatile while",
        types: "bool char double float int long short signed size_t uint8_t uint32_t uint64_t int32_t int64_t unsigned void",
        ..LIKE_C
    },
    Language {
        names: "java csharp c# cs kotlin kt kts scala groovy gradle dart",
        enclosures: &[BLOCK, TRIPLE, DOUBLE, SINGLE],
        keywords: "abstract as async await break case catch class const continue def default do else enum extends final \
            finally for foreach fun if implements import in instanceof interface internal is match namespace new object \
            override package private protected public readonly record return sealed static struct super suspend switch \
            this throw throws trait try using val var virtual when while",
        types: "bool boolean byte char decimal double float int long short string void",
        ..LIKE_C
    },
    Language {
        names: "swift",
        keywords: "as async await break case catch class continue default defer do else enum extension for func guard if \
            import in init let private protocol public return self some static struct switch throw throws try var where while",
        ..LIKE_C
    },
    Language {
        names: "zig",
        keywords: "and break catch comptime const continue defer else enum errdefer error fn for if inline or orelse pub \
            return struct switch test try union var while",
        types: "bool f32 f64 i32 i64 type u8 u32 u64 usize void",
        ..LIKE_C
    },
    Language {
        names: "php",
        comments: "// #",
        enclosures: &[BLOCK, DOUBLE, SINGLE],
        keywords: "abstract as break case catch class const continue echo else elseif extends final fn for foreach function \
            if implements interface match namespace new private protected public return static switch throw try use while",
        types: "array bool float int mixed string void",
        ..LIKE_C
    },
    Language {
        names: "ruby rb elixir ex exs",
        keywords: "alias and begin break case class cond def defmodule defp do else elsif end ensure fn for if import in module \
            next not or raise require rescue return self then unless until use when while with yield",
        ..SCRIPT
    },
    Language {
        names: "perl pl pm r julia jl",
        keywords: "else elseif elsif end for foreach function if in last my next our package return struct sub unless use using while",
        ..SCRIPT
    },
    Language {
        names: "lua",
        comments: "--",
        enclosures: &[verbatim("--[[", "]]", ASIDE), verbatim("[[", "]]", GOOD), DOUBLE, SINGLE],
        keywords: "and break do else elseif end for function goto if in local not or repeat return then until while",
        ..LIKE_C
    },
    Language {
        names: "haskell hs elm",
        comments: "--",
        enclosures: &[verbatim("{-", "-}", ASIDE), DOUBLE, CHARACTER],
        keywords: "case class data deriving do else if import in instance let module newtype of qualified then type where",
        ..LIKE_C
    },
    Language {
        names: "sql sqlite mysql postgresql",
        comments: "--",
        enclosures: &[BLOCK, SINGLE],
        keywords: "add all alter and as asc begin between by case column commit create default delete desc distinct drop else \
            end exists foreign from group having if in index inner insert into is join key left like limit not offset on or \
            order primary references returning select set table then union unique update values view when where with",
        ignores_case: true,
        ..LIKE_C
    },
    Language {
        names: "sh bash zsh fish shell console",
        family: Family::Shell,
        enclosures: &[DOUBLE, Enclosure { has_escapes: false, ..SINGLE }],
        keywords: "case do done elif else esac export fi for function if in local return then until while",
        ..SCRIPT
    },
    Language {
        names: "dockerfile docker make makefile mk justfile",
        family: Family::Shell,
        keywords: "ADD ARG AS CMD COPY ENTRYPOINT ENV EXPOSE FROM LABEL RUN USER VOLUME WORKDIR else endif ifdef ifeq ifneq include",
        ..SCRIPT
    },
    Language { names: "toml yaml yml ini cfg conf env properties hcl tf", family: Family::Data, ..SCRIPT },
    Language { names: "json jsonc jsonl json5 css scss less", family: Family::Data, enclosures: &[BLOCK, DOUBLE, SINGLE], ..LIKE_C },
    Language {
        names: "html htm xml svg vue svelte",
        family: Family::Markup,
        comments: "",
        enclosures: &[verbatim("<!--", "-->", ASIDE), DOUBLE, SINGLE],
        ..LIKE_C
    },
    Language { names: "diff patch", family: Family::Diff, ..LIKE_C },
];
