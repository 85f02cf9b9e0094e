//! `deepreef session export`.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;

use deepreef_report::{About, Export, Format};

use super::secrets;
use crate::args::ExportArgs;
use crate::failure::{Failure, Result};
use crate::place::Place;

pub fn run(place: &Place, args: &ExportArgs) -> Result {
    let session = place.session(args.id.as_deref())?;
    let format = match args {
        ExportArgs { html: true, .. } => Format::Html,
        ExportArgs { markdown: true, .. } => Format::Markdown,
        _ => Format::Json,
    };
    let mut export = Export::new(format, secrets::redactor(place)?);
    let damaged_lines = super::read(&session, |_| true, |event| export.add(&event))?;
    let about = About { session: session.id, workspace: session.info.workspace, damaged_lines };
    let text = export.finish(about).map_err(Failure::failed)?;

    // Unlike progress, a report that a full disk has cut short is a failure.
    let (target, written) = match &args.output {
        Some(path) => {
            let file =
                File::options().write(true).create(true).truncate(true).mode(0o600).open(path);
            (path.display().to_string(), file.and_then(|mut file| file.write_all(text.as_bytes())))
        }
        None => ("stdout".to_owned(), io::stdout().write_all(text.as_bytes())),
    };
    match written {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
            Err(Failure::failed(format!("cannot write {target}: {error}")))
        }
        _ => Ok(()),
    }
}
