//! HTML as Markdown, without the parts that cost tokens and say nothing.

use deepreef_sdk::{FailureKind, Result};
use htmd::element_handler::Handlers;
use htmd::options::{NestingDepthLimit, Options};
use htmd::{Element, HtmlToMarkdown};

/// The converter recurses, and a plugin's stack is small.
const MAX_DEPTH: usize = 256;

pub fn from_html(html: &str) -> Result<String> {
    let options = Options {
        ul_bullet_spacing: 1,
        ol_number_spacing: 1,
        pad_table_cells: false,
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
        .build()
        .convert(html)
        .map_err(|error| FailureKind::Failed.because(format!("The HTML cannot be read: {error}.")))
}
