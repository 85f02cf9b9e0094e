//! Reads GitHub issues. The host attaches the user's token, which this code never sees.

use deepreef_sdk::http::{self, Request};
use deepreef_sdk::serde::de::DeserializeOwned;
use deepreef_sdk::{FailureKind, Result, input, serde_json, tool};

deepreef_sdk::plugin!(tools: [github_issues, github_issue]);

const RESPONSE_BYTES: usize = 8 << 20;

#[input]
struct Settings {
    api_url: Option<String>,
}

#[input]
struct Issue {
    number: u64,
    title: String,
    state: String,
    #[serde(flatten)]
    opening: Post,
}

#[input]
struct Post {
    /// `None` once the account is deleted.
    user: Option<User>,
    body: Option<String>,
}

#[input]
struct User {
    login: String,
}

#[input]
struct List {
    /// As owner/name
    repository: String,
}

/// List a GitHub repository's newest open issues and pull requests.
#[tool(read_only)]
fn github_issues(List { repository }: List) -> Result<String> {
    let issues: Vec<Issue> = get(&repository, "issues")?;
    let lines: Vec<_> = issues.iter().map(|it| format!("#{} {}", it.number, it.title)).collect();
    Ok(if lines.is_empty() { "None is open.".to_owned() } else { lines.join("\n") })
}

#[input]
struct Read {
    /// As owner/name
    repository: String,
    number: u64,
}

/// Read a GitHub issue or pull request, with its comments.
#[tool(read_only)]
fn github_issue(Read { repository, number }: Read) -> Result<String> {
    let Issue { title, state, opening, .. } = get(&repository, &format!("issues/{number}"))?;
    let comments: Vec<Post> = get(&repository, &format!("issues/{number}/comments?per_page=100"))?;
    let mut text = format!("#{number} {title} ({state})");
    for Post { user, body } in [opening].into_iter().chain(comments) {
        let author = user.map_or("A deleted user".to_owned(), |user| user.login);
        text += &format!("\n\n{author} wrote:\n{}", body.unwrap_or_default());
    }
    Ok(text)
}

fn get<T: DeserializeOwned>(repository: &str, path: &str) -> Result<T> {
    // Anything else could lead the token to another part of the API.
    if !repository.split_once('/').is_some_and(|(owner, name)| is_name(owner) && is_name(name)) {
        return Err(FailureKind::InvalidArguments.because("Give the repository as owner/name."));
    }
    let Settings { api_url } = deepreef_sdk::settings()?;
    let api = api_url.as_deref().unwrap_or("https://api.github.com").trim_end_matches('/');
    let request = Request::new("GET", format!("{api}/repos/{repository}/{path}"));
    let response =
        http::send(&request.header("accept", "application/vnd.github+json").bearer("github"))?;

    match response.status() {
        200 => serde_json::from_slice(&response.bytes(RESPONSE_BYTES)?).map_err(|error| {
            FailureKind::Failed.because(format!("GitHub's reply is odd: {error}."))
        }),
        404 => Err(FailureKind::NotFound
            .because("There is no such issue or repository, or it needs [secrets.github].")),
        status @ (401 | 403 | 429) => Err(FailureKind::Denied.because(format!(
            "GitHub refused ({status}): [secrets.github] is wrong, or the rate limit is used up."
        ))),
        status => Err(FailureKind::Failed.because(format!("GitHub answered {status}."))),
    }
}

fn is_name(name: &str) -> bool {
    !["", ".", ".."].contains(&name)
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"-_.".contains(&byte))
}

#[cfg(test)]
mod tests;
