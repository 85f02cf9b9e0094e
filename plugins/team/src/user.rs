//! What the user sees and answers.

use deepreef_sdk::session::{self, TodoItem};
use deepreef_sdk::{Result, tool};
use schemars::JsonSchema;
use serde::Deserialize;

#[derive(Deserialize, JsonSchema)]
pub struct Question {
    question: String,
}

/// Ask the user something that you cannot find out or sensibly decide, and wait for the answer.
#[tool]
pub fn ask_user(Question { question }: Question) -> Result<String> {
    Ok(match session::ask_user(&question)? {
        Some(answer) => format!("The user answered: {answer}"),
        None => "The user is not here now. Their answer will be the next message.".to_owned(),
    })
}

#[derive(Deserialize, JsonSchema)]
pub struct List {
    items: Vec<Item>,
}

#[derive(Deserialize, JsonSchema)]
struct Item {
    text: String,
    done: Option<bool>,
}

/// Replace your todo list. It is kept when your history is shortened.
#[tool(read_only)]
pub fn todo(List { items }: List) -> Result<String> {
    let items =
        items.into_iter().map(|Item { text, done }| TodoItem { text, done: done.unwrap_or(false) });
    let items: Vec<_> = items.collect();
    session::set_todo(&items)?;
    Ok(format!("{} of {} done.", items.iter().filter(|item| item.done).count(), items.len()))
}
