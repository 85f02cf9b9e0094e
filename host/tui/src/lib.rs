//! The terminal client.

use deepreef_protocol::{Operation, Task, Update};
use tokio::sync::mpsc::{UnboundedReceiver, UnboundedSender};

pub async fn run(
    _: UnboundedSender<Operation>,
    _: UnboundedReceiver<Update>,
    _: Option<Task>,
) -> std::io::Result<()> {
    Err(std::io::Error::other("this build has no terminal client: use `deepreef run`"))
}
