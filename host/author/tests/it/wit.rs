//! The WIT is the reference for every language, so all of it is documented.

use wit_parser::{Docs, Resolve, Type, TypeDefKind};

#[test]
fn every_item_has_a_doc_comment() {
    let mut resolve = Resolve::default();
    resolve.push_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../wit")).unwrap();

    let mut items: Vec<(String, &Docs)> = Vec::new();
    items.extend(resolve.worlds.iter().map(|(_, world)| (world.name.clone(), &world.docs)));
    for (_, interface) in &resolve.interfaces {
        let path = |name: &str| format!("{}.{name}", interface.name.as_ref().unwrap());
        items.push((path(""), &interface.docs));
        items.extend(interface.functions.iter().map(|(name, it)| (path(name), &it.docs)));
        for (name, &id) in &interface.types {
            let definition = &resolve.types[id];
            let members: Vec<_> = match &definition.kind {
                // Brought in by `use`.
                TypeDefKind::Type(Type::Id(_)) => continue,
                TypeDefKind::Record(it) => {
                    it.fields.iter().map(|it| (&it.name, &it.docs)).collect()
                }
                TypeDefKind::Variant(it) => {
                    it.cases.iter().map(|it| (&it.name, &it.docs)).collect()
                }
                TypeDefKind::Enum(it) => it.cases.iter().map(|it| (&it.name, &it.docs)).collect(),
                _ => Vec::new(),
            };
            items.push((path(name), &definition.docs));
            items.extend(
                members.into_iter().map(|(it, docs)| (path(&format!("{name}.{it}")), docs)),
            );
        }
    }
    assert!(items.iter().any(|(name, _)| name == "workspace.entry.path"));
    items.retain(|(_, docs)| docs.contents.is_none());
    assert!(items.is_empty(), "{:#?}", Vec::from_iter(items.iter().map(|(name, _)| name)));
}
