//! An editor's prompt, as one message for the model.

use std::path::Path;

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::{ContentBlock, EmbeddedResourceResource};
use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use deepreef_protocol::{Image, UserMessage};
use url::Url;

use crate::errors::invalid;
use crate::view::fenced;

const TEXT_MIB: usize = 8;

/// What the user typed, without what the editor may have attached by itself.
pub fn typed(blocks: &[ContentBlock]) -> String {
    let mut typed = String::new();
    for block in blocks {
        if let ContentBlock::Text(block) = block {
            add(&mut typed, &block.text);
        }
    }
    typed
}

/// A mention stays where it was typed, and what is embedded follows the text. A linked file is only
/// named: the model reads it with a tool, so the rules on secret files hold.
pub fn message(blocks: Vec<ContentBlock>, folder: &Path) -> Result<UserMessage> {
    let (mut message, mut attached) = (UserMessage::default(), String::new());
    for block in blocks {
        match block {
            ContentBlock::Text(block) => add(&mut message.text, &block.text),
            ContentBlock::Image(block) => message.images.push(image(&block.data, "an image")?),
            ContentBlock::ResourceLink(link) => add(&mut message.text, &name(&link.uri, folder)),
            ContentBlock::Resource(block) => match block.resource {
                EmbeddedResourceResource::TextResourceContents(resource) => {
                    let name = name(&resource.uri, folder);
                    add(&mut message.text, &name);
                    let text = resource.text.trim_start_matches('\u{feff}');
                    attached += &format!("\n\n{name}:\n{}", fenced("", text));
                }
                EmbeddedResourceResource::BlobResourceContents(resource) => {
                    message.images.push(image(&resource.blob, &name(&resource.uri, folder))?);
                }
                _ => return Err(invalid("a resource must be text or an image")),
            },
            _ => return Err(invalid("a prompt can hold text, images and resources, but no audio")),
        }
    }
    message.text = (message.text.trim().to_owned() + &attached).replace("\r\n", "\n");
    if message.text.len() > TEXT_MIB << 20 {
        return Err(invalid(format!("the prompt is larger than the limit of {TEXT_MIB} MiB")));
    }
    if message.text.is_empty() && message.images.is_empty() {
        return Err(invalid("the prompt is empty"));
    }
    Ok(message)
}

/// Some editors send the spaces between blocks, and some do not.
fn add(text: &mut String, more: &str) {
    if !text.ends_with(char::is_whitespace) && !more.starts_with(char::is_whitespace) {
        text.push(' ');
    }
    text.push_str(more);
}

/// A file's path as the tools take it, with any range of lines. Anything else keeps its address.
fn name(uri: &str, folder: &Path) -> String {
    let file = || {
        let url = Url::parse(uri).ok().filter(|url| url.scheme() == "file")?;
        let path = url.to_file_path().ok()?;
        let inside = path.strip_prefix(folder).ok().filter(|inside| *inside != Path::new(""));
        let lines = url.fragment().map(|lines| format!("#{lines}")).unwrap_or_default();
        Some(format!("{}{lines}", inside.unwrap_or(&path).display()))
    };
    format!("`{}`", file().as_deref().unwrap_or(uri))
}

fn image(base64: &str, name: &str) -> Result<Image> {
    let unusable = |why: &str| invalid(format!("cannot use {name}: {why}"));
    let bytes = STANDARD.decode(base64).map_err(|_| unusable("it is not base64"))?;
    if bytes.len() as u64 > Image::MAX_BYTES {
        return Err(unusable(&format!(
            "it is larger than the limit of {} MiB",
            Image::MAX_BYTES >> 20
        )));
    }
    Image::new(&bytes).ok_or_else(|| unusable("it is not a PNG, JPEG, GIF or WebP file"))
}
