//! The instances that `workspace.scan` feeds, one on each walking thread.

use deepreef_capability::{Finding, Piece, Scanner};
use deepreef_protocol::{ToolError, ToolErrorKind};
use tokio::runtime::Handle;
use wasmtime::Store;

use crate::bindings::exports::deepreef::plugin::scanner;
use crate::instance::{Recipe, State};

pub struct GuestScanner<'a> {
    query: &'a str,
    runtime: Handle,
    store: Store<State>,
    /// Made with the first batch, so a thread that finds no files costs no instance.
    guest: Option<scanner::Guest>,
}

impl<'a> GuestScanner<'a> {
    pub fn factory(recipe: &Recipe, query: &'a str) -> impl Fn() -> Self + Sync + use<'a> {
        let (recipe, runtime) = (recipe.clone(), Handle::current());
        move || Self { query, runtime: runtime.clone(), store: recipe.store(), guest: None }
    }

    async fn call(
        &mut self,
        text: &[u8],
        pieces: &[scanner::Piece],
    ) -> wasmtime::Result<Result<Vec<scanner::Finding>, scanner::Failure>> {
        let guest = match &mut self.guest {
            Some(guest) => guest,
            slot => {
                let pre = self.store.data().recipe.pre.clone();
                let instance = pre.instantiate_async(&mut self.store).await?;
                slot.insert(scanner::GuestIndices::new(&pre)?.load(&mut self.store, &instance)?)
            }
        };
        guest.call_scan(&mut self.store, self.query, text, pieces).await
    }
}

impl Scanner for GuestScanner<'_> {
    fn scan(&mut self, text: &[u8], pieces: &[Piece]) -> Result<Vec<Finding>, ToolError> {
        let piece = |piece: &Piece| scanner::Piece {
            start: piece.start,
            end: piece.end,
            first_line: piece.first_line,
        };
        let pieces: Vec<_> = pieces.iter().map(piece).collect();
        let (runtime, abort) = (self.runtime.clone(), self.store.data().recipe.abort.clone());
        match runtime.block_on(abort.run_until_cancelled(self.call(text, &pieces))) {
            Some(Ok(findings)) => {
                let finding = |scanner::Finding { piece, count, text }| Finding {
                    piece: piece as usize,
                    count,
                    text,
                };
                Ok(findings?.into_iter().map(finding).collect())
            }
            Some(Err(error)) => Err(ToolErrorKind::Crashed
                .because(format!("The scanner failed: {}", self.store.data().post_mortem(&error)))),
            None => Err(ToolErrorKind::Cancelled.because("Cancelled.")),
        }
    }
}
