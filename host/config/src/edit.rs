//! Changing one key of the user's config, and leaving their comments and layout as they are.

use toml_edit::{Array, DocumentMut, InlineTable, Item, Table};

use crate::error::{cannot, unusable};
use crate::{CommandLine, ConfigError, Declared, Home, stored};

/// `key` is dotted, and `None` removes it.
pub fn save_setting(home: &Home, key: &str, value: Option<&str>) -> Result<(), ConfigError> {
    save(home, key, value.map(toml_edit::value))
}

/// Writes the table `[mcp.NAME]`, or with `None` removes it.
pub fn save_server(home: &Home, name: &str, server: Option<&Declared>) -> Result<(), ConfigError> {
    let table = server.map(|server| {
        let mut table = Table::new();
        match &server.command {
            Some(CommandLine::Argv(argv)) => {
                table["command"] = toml_edit::value(Array::from_iter(argv))
            }
            Some(CommandLine::Shell(line)) => table["command"] = toml_edit::value(line),
            None => table.extend(server.url.iter().map(|url| ("url", url))),
        }
        let maps = [("env", &server.env), ("headers", &server.headers)]
            .into_iter()
            .filter(|(_, map)| !map.is_empty());
        table.extend(maps.map(|(key, map)| (key, InlineTable::from_iter(map))));
        table.extend(
            [("write", server.write), ("network", server.network)]
                .into_iter()
                .filter(|(_, is_set)| *is_set),
        );
        Item::Table(table)
    });
    save(home, &format!("mcp.{name}"), table)
}

fn save(home: &Home, key: &str, value: Option<Item>) -> Result<(), ConfigError> {
    // People keep their config elsewhere, behind a link.
    let path = home.config().canonicalize().unwrap_or_else(|_| home.config());
    let text =
        stored::read_text(&path)?.unwrap_or_else(|| format!("format = {}\n", stored::FORMAT));
    let mut document: DocumentMut =
        text.parse().map_err(|_| unusable(&path, "is not valid TOML, so it was not changed"))?;

    let (tables, name) = key.rsplit_once('.').unwrap_or(("", key));
    let mut table = document.as_table_mut() as &mut dyn toml_edit::TableLike;
    for part in tables.split_terminator('.') {
        let mut new = Table::new();
        new.set_implicit(true);
        let inner = table.entry(part).or_insert(Item::Table(new)).as_table_like_mut();
        table =
            inner.ok_or_else(|| unusable(&path, format!("has a {part} that is not a table")))?;
    }
    match value {
        Some(value) => *table.entry(name).or_insert(Item::None) = value,
        None => drop(table.remove(name)),
    }
    stored::replace(&path, document.to_string().as_bytes()).map_err(cannot("write", &path))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Loaded;

    #[test]
    fn a_setting_is_saved_into_any_layout_and_comments_stay() {
        for start in [
            "",
            "[agents.worker]\nthinking = 'high'\n",
            "agents.worker.thinking = 'high'\n",
            "agents = {}\n",
        ] {
            let folder = tempfile::tempdir().unwrap();
            let home = Home::at(folder.path()).unwrap();
            std::fs::write(home.config(), format!("# Mine.\n{start}")).unwrap();

            save_setting(&home, "agents.worker.model", Some("a/b")).unwrap();
            let model = || Loaded::new(&home, None).unwrap().config.agents.worker.model;
            assert_eq!(model(), "a/b".parse().ok(), "{start}");
            save_setting(&home, "agents.worker.model", None).unwrap();
            assert_eq!(model(), None);
            assert!(std::fs::read_to_string(home.config()).unwrap().contains("# Mine."));
        }
    }
}
