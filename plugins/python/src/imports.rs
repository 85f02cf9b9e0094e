//! Lists a module's imports, with the files that they may refer to.

use deepreef_parser_kit::{Binding, Import, path};
use ruff_python_ast::statement_visitor::{StatementVisitor, walk_stmt};
use ruff_python_ast::{Alias, Stmt, StmtImport, StmtImportFrom};

use crate::range;

pub fn collect(path: &str, statements: &[Stmt]) -> Vec<Import> {
    let mut collector = Collector { path, depth: 0, imports: Vec::new() };
    collector.visit_body(statements);
    collector.imports
}

struct Collector<'a> {
    path: &'a str,
    /// How many functions and classes enclose the current statement.
    depth: usize,
    imports: Vec<Import>,
}

impl StatementVisitor<'_> for Collector<'_> {
    fn visit_stmt(&mut self, statement: &Stmt) {
        let mut import = match statement {
            Stmt::Import(import) => modules(import),
            Stmt::ImportFrom(import) => members(self.path, import),
            _ => {
                let step =
                    usize::from(matches!(statement, Stmt::FunctionDef(_) | Stmt::ClassDef(_)));
                self.depth += step;
                walk_stmt(self, statement);
                self.depth -= step;
                return;
            }
        };
        if self.depth > 0 {
            import.bindings.clear();
        }
        import.is_circular = import.paths.iter().any(|it| path::ends_with(self.path, it));
        self.imports.push(import);
    }
}

/// `import a.b, c as d`
fn modules(import: &StmtImport) -> Import {
    let files = |alias: &Alias| module_files(&alias.name.split('.').collect::<Vec<_>>());
    Import {
        range: range(import),
        paths: import.names.iter().flat_map(files).collect(),
        bindings: import.names.iter().map(|alias| binding("import", alias)).collect(),
        ..Import::default()
    }
}

/// `from .a.b import c, d as e`
fn members(importer: &str, import: &StmtImportFrom) -> Import {
    let level = import.level as usize;
    let module = import.module.as_ref().map_or("", |module| module.as_str());
    let mut parts = Vec::new();
    if level > 0 {
        parts = path::folders(importer);
        parts.truncate(parts.len().saturating_sub(level - 1));
    }
    parts.extend(module.split('.').filter(|part| !part.is_empty()));

    let aliases = || import.names.iter().filter(|alias| alias.name.as_str() != "*");
    // Each name may be a module of the package instead of something that it defines.
    let submodules = aliases().map(|alias| path::join(&parts, &format!("{}.py", alias.name)));
    let paths = if module.is_empty() {
        submodules.chain([path::join(&parts, "__init__.py")]).collect()
    } else {
        module_files(&parts).into_iter().chain(submodules).collect()
    };
    let opening = format!("from {}{module} import", ".".repeat(level));
    Import {
        range: range(import),
        paths,
        names: aliases().map(|alias| alias.name.to_string()).collect(),
        bindings: aliases().map(|alias| binding(&opening, alias)).collect(),
        ..Import::default()
    }
}

fn module_files(parts: &[&str]) -> [String; 2] {
    [format!("{}.py", parts.join("/")), path::join(parts, "__init__.py")]
}

fn binding(opening: &str, Alias { name, asname, .. }: &Alias) -> Binding {
    match asname {
        Some(alias) => {
            Binding { name: alias.to_string(), statement: format!("{opening} {name} as {alias}") }
        }
        None => Binding {
            name: name.split('.').next().unwrap_or_default().to_owned(),
            statement: format!("{opening} {name}"),
        },
    }
}
