//! Reads `use` and `mod` declarations, and finds the files that they may refer to.

use deepreef_parser_kit::{Binding, Import, Range, path};
use ra_ap_syntax::ast::{self, HasName};

/// The module that a declaration is in.
pub struct Module {
    /// The folder of the crate's root file, such as `src`.
    root: Vec<String>,
    /// The names that lead from the crate's root to the module.
    parts: Vec<String>,
    /// It is written inside another module's file, so its imports are not the whole file's.
    is_inline: bool,
}

/// One path that a `use` names.
struct Leaf {
    parts: Vec<String>,
    alias: Option<String>,
    is_glob: bool,
}

impl Module {
    pub fn of_file(file: &str) -> Self {
        let mut root: Vec<_> = path::folders(file).into_iter().map(str::to_owned).collect();
        let source_folder = root.iter().rposition(|folder| folder == "src");
        let mut parts = source_folder.map(|index| root.split_off(index + 1)).unwrap_or_default();
        let stem = path::file_name(file).trim_end_matches(".rs");
        // Outside `src`, as in `tests`, each file is the root of a crate.
        if source_folder.is_some() && !matches!(stem, "lib" | "main" | "mod") {
            parts.push(stem.to_owned());
        }
        Self { root, parts, is_inline: false }
    }

    /// The module `name` that is written inside this one.
    pub fn inline(&self, name: &str) -> Self {
        Self { root: self.root.clone(), parts: self.child(name), is_inline: true }
    }

    /// `mod name;`
    pub fn declaration(&self, name: &str, range: Range) -> Import {
        let binding = Binding { name: name.to_owned(), statement: format!("mod {name};") };
        Import {
            range,
            paths: files(&self.root, &self.child(name)).into(),
            bindings: Vec::from_iter((!self.is_inline).then_some(binding)),
            ..Import::default()
        }
    }

    pub fn import(&self, declaration: &ast::Use, range: Range) -> Import {
        let mut import = Import { range, ..Import::default() };
        for leaf in declaration.use_tree().map(|tree| leaves(&tree, &[])).unwrap_or_default() {
            let local = self.resolve(&leaf.parts);
            import.is_circular |=
                local.as_ref().and_then(|parts| parts.split_last()).is_some_and(|(_, module)| {
                    !leaf.is_glob && !self.is_inline && module == self.parts
                });
            for path in self.candidates(&leaf, local) {
                if !import.paths.contains(&path) {
                    import.paths.push(path);
                }
            }
            if let Some(name) = leaf.parts.last().filter(|_| !leaf.is_glob) {
                import.names.push(name.clone());
                import.bindings.extend((!self.is_inline).then(|| leaf.binding(name)));
            }
        }
        import
    }

    /// The files that may define `leaf`. `local` is its path from the root, if it is in this crate.
    fn candidates(&self, leaf: &Leaf, local: Option<Vec<String>>) -> Vec<String> {
        let along = |root: &[String], parts: &[String]| {
            // The last name is likelier to be an item than a module, so its parent comes first.
            let parent = parts.len().saturating_sub(usize::from(!leaf.is_glob));
            let lengths = [parent, parts.len()].into_iter().chain((0..parent).rev());
            lengths.flat_map(|length| files(root, &parts[..length])).collect::<Vec<_>>()
        };
        match (local, leaf.parts.split_first()) {
            (Some(parts), _) => along(&self.root, &parts),
            (None, Some((first, rest))) if !matches!(first.as_str(), "std" | "core" | "alloc") => {
                // The first name is a child module, or a crate that may be this project's library.
                let child = files(&self.root, &self.child(first));
                child.into_iter().chain(along(&["src".to_owned()], rest)).collect()
            }
            _ => Vec::new(),
        }
    }

    /// The path from the crate's root, if `written` starts with `crate`, `self` or `super`.
    fn resolve(&self, written: &[String]) -> Option<Vec<String>> {
        let mut parts = match written.first()?.as_str() {
            "crate" => Vec::new(),
            "self" | "super" => self.parts.clone(),
            _ => return None,
        };
        for part in written {
            match part.as_str() {
                "crate" | "self" => {}
                "super" => drop(parts.pop()),
                _ => parts.push(part.clone()),
            }
        }
        Some(parts)
    }

    fn child(&self, name: &str) -> Vec<String> {
        [self.parts.as_slice(), &[name.to_owned()]].concat()
    }
}

impl Leaf {
    fn binding(&self, name: &str) -> Binding {
        let path = self.parts.join("::");
        match &self.alias {
            Some(alias) => {
                Binding { name: alias.clone(), statement: format!("use {path} as {alias};") }
            }
            None => Binding { name: name.to_owned(), statement: format!("use {path};") },
        }
    }
}

fn leaves(tree: &ast::UseTree, prefix: &[String]) -> Vec<Leaf> {
    let mut parts = prefix.to_vec();
    parts.extend(tree.path().iter().flat_map(ast::Path::segments).map(|part| part.to_string()));
    if let Some(list) = tree.use_tree_list() {
        return list.use_trees().flat_map(|tree| leaves(&tree, &parts)).collect();
    }
    // `a::{self}` is `a`.
    parts.pop_if(|last| last == "self" && !prefix.is_empty());
    let alias = tree.rename().map(|it| it.name().map_or("_".to_owned(), |name| name.to_string()));
    vec![Leaf { parts, alias, is_glob: tree.star_token().is_some() }]
}

/// The two files that the module `parts` may be in.
fn files(root: &[String], parts: &[String]) -> [String; 2] {
    let folders: Vec<_> = root.iter().chain(parts).map(String::as_str).collect();
    if parts.is_empty() {
        ["lib.rs", "main.rs"].map(|name| path::join(&folders, name))
    } else {
        [format!("{}.rs", folders.join("/")), path::join(&folders, "mod.rs")]
    }
}
