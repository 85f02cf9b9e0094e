//! A guess at how a project runs its tests, from the files at its top.

/// A file, and the command that it suggests. The first of each group that is there counts.
const SIGNS: &[&[(&str, &str)]] = &[
    &[("Cargo.toml", "cargo test")],
    &[("go.mod", "go test ./...")],
    &[("pnpm-lock.yaml", "pnpm test"), ("yarn.lock", "yarn test"), ("package.json", "npm test")],
    &[
        (".venv/pyvenv.cfg", ".venv/bin/python -m pytest"),
        ("venv/pyvenv.cfg", "venv/bin/python -m pytest"),
        ("pytest.ini", "python3 -m pytest"),
        ("pyproject.toml", "python3 -m pytest"),
        ("setup.py", "python3 -m pytest"),
    ],
    &[("pom.xml", "mvn -o test"), ("gradlew", "./gradlew --offline test")],
    &[("Makefile", "make test")],
];

pub fn likely_commands(exists: impl Fn(&str) -> bool) -> Vec<&'static str> {
    let first = |group: &&[(&str, &'static str)]| {
        group.iter().find(|(file, _)| exists(file)).map(|sign| sign.1)
    };
    SIGNS.iter().filter_map(first).collect()
}
