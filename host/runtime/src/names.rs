//! Who has which name. No plugin may take another's, or one of its tools', however it is spelled.

use std::collections::HashMap;

use deepreef_protocol::plain_name;

use crate::{Descriptor, PluginError};

/// The engine answers to these itself.
const RESERVED_TOOLS: [&str; 3] = ["use_tool", "submit_plan", "submit_decision"];

/// From each name, as the engine matches it, to the plugin that has it.
#[derive(Default)]
pub struct Names {
    plugins: HashMap<String, String>,
    tools: HashMap<String, String>,
}

impl Names {
    /// Takes all of a plugin's names, or none.
    pub fn claim(&mut self, descriptor: &Descriptor) -> Result<(), PluginError> {
        let plugin = &descriptor.manifest.name;
        let taken = |what, name: &String, owner: &String| {
            Err(PluginError::Taken { what, name: name.clone(), owner: owner.clone() })
        };
        if let Some(owner) = self.plugins.get(&plain_name(plugin)) {
            return taken("name", plugin, owner);
        }
        let mut own = Vec::new();
        for tool in &descriptor.tools {
            let name = plain_name(&tool.name);
            if let Some(owner) = self.tools.get(&name) {
                return taken("tool", &tool.name, owner);
            }
            if own.contains(&name) || RESERVED_TOOLS.iter().any(|it| plain_name(it) == name) {
                let problem = "has a name that is already in use";
                return Err(PluginError::BadTool { tool: tool.name.clone(), problem });
            }
            own.push(name);
        }
        self.plugins.insert(plain_name(plugin), plugin.clone());
        self.tools.extend(own.into_iter().map(|name| (name, plugin.clone())));
        Ok(())
    }
}
