//! Names for a server's tools that every model provider takes.

use std::collections::BTreeSet;

use serde_json::Value;

use crate::content::text;

pub const READ_RESOURCE: &str = "read_resource";
pub const GET_PROMPT: &str = "get_prompt";
pub const SEPARATOR: &str = "__";
const LONGEST: usize = 64;

/// What follows `SERVER__` for each tool. A name that is legal and free stays as it is. Any other
/// gets a hash of itself, so it does not depend on the order of the list or on what else is in it.
pub fn members(server: &str, tools: &[Value]) -> Vec<String> {
    let room = LONGEST - server.len() - SEPARATOR.len();
    let is_legal = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
    let stays = |name: &&str| {
        (1..=room).contains(&name.len())
            && name.chars().all(is_legal)
            && ![READ_RESOURCE, GET_PROMPT].contains(name)
    };
    let names = tools.iter().map(|tool| text(tool, "name"));
    let mut taken: BTreeSet<_> = names.clone().filter(stays).map(str::to_owned).collect();
    let member = |name: &str| {
        if stays(&name) {
            return name.to_owned();
        }
        let stem = name.chars().map(|c| if is_legal(c) { c } else { '_' });
        let (stem, mut suffix) = (stem.take(room - 9).collect::<String>(), hash(name));
        loop {
            let member = format!("{stem}_{suffix:08x}");
            if taken.insert(member.clone()) {
                return member;
            }
            suffix = suffix.wrapping_add(1);
        }
    };
    names.map(member).collect()
}

/// FNV-1a. Users write these names in rules, so the standard hasher, which may change, will not do.
fn hash(name: &str) -> u32 {
    name.bytes().fold(0x811c_9dc5, |hash, byte| (hash ^ u32::from(byte)).wrapping_mul(0x0100_0193))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn of(names: &[&str]) -> Vec<String> {
        let tools: Vec<_> = names.iter().map(|name| serde_json::json!({ "name": name })).collect();
        members("s", &tools)
    }

    #[test]
    fn a_tool_named_like_the_stand_in_of_another_keeps_its_name() {
        let alone = of(&["a.b"]).remove(0);
        let both = of(&["a.b", &alone]);
        assert_eq!(both[1], alone);
        assert_ne!(both[0], alone);
    }
}
