//! HTML as Markdown, without the parts that cost tokens and say nothing.

use deepreef_sdk::{FailureKind, Result};
use htmd::element_handler::{HandlerResult, Handlers};
use htmd::options::{NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

use crate::table;

/// The converter recurses, and a plugin's stack is small.
const MAX_DEPTH: usize = 256;

pub fn from_html(html: &str) -> Result<String> {
    let options = Options {
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        bare_pre_as_code_block: true,
        nesting_depth_limit: NestingDepthLimit::Error(MAX_DEPTH),
        ..Options::default()
    };
    // An image's address is of no use to a model that reads text, and can be megabytes of base64.
    let image = |_: &dyn Handlers, image: &Element| {
        let alt = image.node.attr("alt").filter(|alt| !alt.trim().is_empty())?;
        Some(format!("(image: {})", alt.trim()).into())
    };
    HtmlToMarkdown::builder()
        .options(options)
        // So that what a page says to readers without scripts is parsed and kept.
        .scripting_enabled(false)
        .skip_tags(vec!["script", "style", "svg", "template", "iframe"])
        .add_handler(vec!["img"], image)
        .add_handler(vec!["table"], table::convert)
        .add_handler(vec!["sup", "sub", "del", "s", "strike"], marked)
        .build()
        .convert(html)
        // Any text is HTML to the parser, so the depth is all that can fail.
        .map_err(|_| {
            FailureKind::TooLarge.because(format!(
                "The page cannot be read: its HTML elements are nested more than {MAX_DEPTH} deep."
            ))
        })
}

/// Text that says something else without its styling, as 2³¹ does as 231.
fn marked(handlers: &dyn Handlers, element: &Element) -> Option<HandlerResult> {
    let (open, close) = match element.tag {
        "sup" => ("^(", ")"),
        "sub" => ("_(", ")"),
        _ => ("~~", "~~"),
    };
    let content = handlers.walk_children_content(element.node, element.context);
    Some(match content.trim() {
        "" => content.as_str().into(),
        words => content.replacen(words, &format!("{open}{words}{close}"), 1).into(),
    })
}
