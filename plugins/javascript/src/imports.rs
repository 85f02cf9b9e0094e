//! Reads `import`, `export ... from` and `require`, and finds the files that they may refer to.

use deepreef_parser_kit::{Binding, Import, Range, path};
use oxc_ast::ast::{
    BindingPattern, Expression, ImportDeclaration, ImportDeclarationSpecifier, Statement,
    VariableDeclaration,
};

use crate::range;

const ENDINGS: [&str; 8] = ["js", "ts", "jsx", "tsx", "mjs", "cjs", "mts", "cts"];

/// Whether `statement` does nothing but import.
pub fn is_import(statement: &Statement) -> bool {
    match statement {
        Statement::ImportDeclaration(_) => true,
        Statement::VariableDeclaration(variables) => {
            variables.declarations.iter().all(|it| it.init.as_ref().and_then(required).is_some())
        }
        _ => false,
    }
}

/// The specifier in `require("a")` or `require("a").b`.
pub fn required<'a>(value: &'a Expression) -> Option<&'a str> {
    match value {
        Expression::CallExpression(call) => Some(call.common_js_require()?.value.as_str()),
        Expression::StaticMemberExpression(member) => required(&member.object),
        _ => None,
    }
}

pub fn of_statement(importer: &str, text: &str, statement: &Statement) -> Option<Import> {
    let from = |specifier: &str| of_file(importer, specifier, range(statement));
    match statement {
        Statement::ImportDeclaration(it) => Some(with_specifiers(from(&it.source.value), text, it)),
        Statement::ExportAllDeclaration(it) => Some(from(&it.source.value)),
        Statement::ExportFromDeclaration(it) => {
            let names = it.specifiers.iter().map(|it| it.local.name().to_string()).collect();
            Some(Import { names, ..from(&it.source.value) })
        }
        Statement::VariableDeclaration(it) => {
            let specifiers = it.declarations.iter().filter_map(|it| required(it.init.as_ref()?));
            let import = specifiers.map(from).reduce(|mut all, next| {
                all.paths.extend(next.paths);
                all
            })?;
            Some(with_variables(import, text, it))
        }
        _ => None,
    }
}

/// An import of `specifier` that names nothing in it.
pub fn of_file(importer: &str, specifier: &str, range: Range) -> Import {
    let paths = files(importer, specifier);
    let is_circular = paths.iter().any(|path| path == importer);
    Import { range, paths, is_circular, ..Import::default() }
}

fn with_specifiers(mut import: Import, text: &str, declaration: &ImportDeclaration) -> Import {
    let keyword = if declaration.import_kind.is_type() { "import type" } else { "import" };
    let source = &text[range(&declaration.source).start..range(declaration).end];
    for specifier in declaration.specifiers.iter().flatten() {
        let mut written = text[range(specifier)].to_owned();
        match specifier {
            ImportDeclarationSpecifier::ImportSpecifier(named) => {
                import.names.push(named.imported.name().to_string());
                written = format!("{{ {written} }}");
            }
            ImportDeclarationSpecifier::ImportDefaultSpecifier(_) => {
                import.names.push("default".into())
            }
            ImportDeclarationSpecifier::ImportNamespaceSpecifier(_) => {}
        }
        let statement = format!("{keyword} {written} from {source}");
        import.bindings.push(Binding { name: specifier.local().name.to_string(), statement });
    }
    import
}

fn with_variables(mut import: Import, text: &str, variables: &VariableDeclaration) -> Import {
    for variable in &variables.declarations {
        let Some(value) = variable.init.as_ref().filter(|it| required(it).is_some()) else {
            continue;
        };
        let binding = |name: &str, pattern: &str| Binding {
            name: name.to_owned(),
            statement: format!("{} {pattern} = {};", variables.kind.as_str(), &text[range(value)]),
        };
        if let Expression::StaticMemberExpression(member) = value {
            import.names.push(member.property.name.to_string());
        }
        match &variable.id {
            BindingPattern::BindingIdentifier(id) => {
                import.bindings.push(binding(&id.name, &id.name))
            }
            BindingPattern::ObjectPattern(object) => {
                for property in &object.properties {
                    let pattern = format!("{{ {} }}", &text[range(property)]);
                    let name = property.value.get_identifier_name();
                    import.names.extend(property.key.static_name().map(String::from));
                    import.bindings.extend(name.map(|name| binding(&name, &pattern)));
                }
            }
            _ => {}
        }
    }
    import
}

/// The files that `specifier` may mean. A package has none.
fn files(importer: &str, specifier: &str) -> Vec<String> {
    if !matches!(specifier.split('/').next(), Some("." | "..")) {
        return Vec::new();
    }
    let mut parts = path::folders(importer);
    for part in specifier.split('/') {
        match part {
            "" | "." => {}
            ".." => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let indexes = ENDINGS.map(|ending| path::join(&parts, &format!("index.{ending}")));
    if matches!(path::file_name(specifier), "" | "." | "..") {
        return indexes.into();
    }
    let file = parts.join("/");
    match file.rsplit_once('.') {
        // TypeScript names a file by what it compiles to.
        Some((stem, "js")) => ["js", "ts", "tsx"].map(|ending| format!("{stem}.{ending}")).into(),
        Some((stem, ending @ ("jsx" | "mjs" | "cjs"))) => {
            vec![file.clone(), format!("{stem}.{}", ending.replace('j', "t"))]
        }
        Some((_, ending)) if ending == "json" || ENDINGS.contains(&ending) => vec![file],
        _ => ENDINGS.iter().map(|ending| format!("{file}.{ending}")).chain(indexes).collect(),
    }
}
