//! `deepreef plugin new` and `deepreef plugin build`.

use crate::args::AuthorCommand;
use crate::failure::Result;
use crate::place::Place;

pub fn run(_: &Place, command: AuthorCommand) -> Result {
    match command {}
}
