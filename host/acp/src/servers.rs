//! The MCP servers that an editor passes, as the service takes them.

use agent_client_protocol::Result;
use agent_client_protocol::v1::schema::McpServer;
use deepreef_protocol::{ClientServer, Secret, Target};

use crate::errors::invalid;

pub fn declared(server: McpServer) -> Result<ClientServer> {
    match server {
        McpServer::Stdio(server) => {
            let program = server.command.to_string_lossy().into_owned();
            let env = server.env.into_iter();
            Ok(ClientServer {
                name: server.name,
                target: Target::Argv([vec![program], server.args].concat()),
                secrets: env.map(|variable| (variable.name, Secret::new(variable.value))).collect(),
            })
        }
        McpServer::Http(server) => {
            let headers = server.headers.into_iter();
            Ok(ClientServer {
                name: server.name,
                target: Target::Url(server.url),
                secrets: headers.map(|header| (header.name, Secret::new(header.value))).collect(),
            })
        }
        _ => Err(invalid("an MCP server must use stdio or streamable HTTP")),
    }
}
