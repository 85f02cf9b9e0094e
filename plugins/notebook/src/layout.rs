//! Writing new JSON the way that the rest of the file is written.

pub struct Layout<'a> {
    /// Empty in a file that is all on one line.
    newline: &'a str,
    indent: &'a str,
}

impl<'a> Layout<'a> {
    /// Goes by the blanks before the first key.
    pub fn of(json: &'a str) -> Self {
        let inside = json.split_once('{').map_or("", |(_, inside)| inside);
        let blanks = &inside[..inside.len() - inside.trim_start().len()];
        match blanks.rsplit_once('\n') {
            Some((before, indent)) if before.ends_with('\r') => Self { newline: "\r\n", indent },
            Some((_, indent)) => Self { newline: "\n", indent },
            None => Self { newline: "", indent: "" },
        }
    }

    /// What comes before an item that is inside `depth` brackets.
    pub fn lead(&self, depth: usize) -> String {
        self.newline.to_owned() + &self.indent.repeat(depth)
    }

    pub fn array(&self, items: impl IntoIterator<Item = String>, depth: usize) -> String {
        format!("[{}]", self.items(items, depth))
    }

    pub fn object<'m>(
        &self,
        members: impl IntoIterator<Item = (&'m str, &'m str)>,
        depth: usize,
    ) -> String {
        let colon = if self.newline.is_empty() { ":" } else { ": " };
        let members = members.into_iter().map(|(key, value)| format!("\"{key}\"{colon}{value}"));
        format!("{{{}}}", self.items(members, depth))
    }

    fn items(&self, items: impl IntoIterator<Item = String>, depth: usize) -> String {
        let items = Vec::from_iter(items.into_iter().map(|item| self.lead(depth + 1) + &item));
        if items.is_empty() { String::new() } else { items.join(",") + &self.lead(depth) }
    }
}
