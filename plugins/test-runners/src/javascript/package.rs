//! What `package.json` says about tests.

use serde_json::Value;

use crate::project::Project;

/// The workspace's `package.json`, or an empty one.
pub struct Package(Value);

impl Package {
    pub fn read() -> Self {
        let text = deepreef_sdk::workspace::read_to_string("package.json").unwrap_or_default();
        Self(serde_json::from_str(&text).unwrap_or_default())
    }

    pub fn script(&self, name: &str) -> Option<&str> {
        let script = self.0["scripts"][name].as_str()?;
        (!script.trim().is_empty() && !script.contains("no test specified")).then_some(script)
    }

    /// The command that runs the `test` script with the project's package manager.
    pub fn test_command(&self, project: &Project) -> &'static str {
        const MANAGERS: [(&str, &[&str], &str); 4] = [
            ("pnpm@", &["pnpm-lock.yaml"], "pnpm test"),
            ("yarn@", &["yarn.lock"], "yarn test"),
            // `bun test` is Bun's own runner.
            ("bun@", &["bun.lock", "bun.lockb"], "bun run test"),
            ("npm@", &["package-lock.json"], "npm test"),
        ];
        let declared = self.0["packageManager"].as_str().unwrap_or_default();
        let named = MANAGERS.iter().find(|(prefix, ..)| declared.starts_with(prefix));
        let locked =
            || MANAGERS.iter().find(|(_, locks, _)| locks.iter().any(|lock| project.has(lock)));
        named.or_else(locked).map_or("npm test", |(.., command)| command)
    }
}
