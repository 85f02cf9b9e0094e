//! The draft in the user's own editor.

use std::io;

use tokio::process::Command;

pub async fn edit(draft: &str) -> io::Result<String> {
    let file = tempfile::Builder::new().prefix("deepreef-").suffix(".md").tempfile()?;
    std::fs::write(&file, draft)?;
    // The shell splits the variable, which may hold arguments.
    let status = Command::new("sh")
        .args(["-c", r#"eval "exec ${VISUAL:-${EDITOR:-vi}}" '"$1"'"#, "sh"])
        .arg(file.path())
        .kill_on_drop(true)
        .status()
        .await?;
    if !status.success() {
        return Err(io::Error::other(status.to_string()));
    }
    let text = std::fs::read_to_string(&file)?;
    Ok(text.trim_start_matches('\u{feff}').trim_end().to_owned())
}
