//! Chooses the words that a lasting yes covers: enough to name one job, never "run anything".

use super::wrappers::{SHELLS, is_wrapper};
use super::{Word, base_name, listed};

/// The next word says what these do.
const NEEDS_MORE: &str = "apt apt-get aws brew bun bundle bunx cargo composer conda deno docker \
    dotnet gcloud gem gh git go gradle gradlew helm java just kubectl lua make mix mvn node npm npx \
    perl php pip pipenv pipx pnpm podman poetry python rake rscript ruby rustup swift terraform \
    ts-node tsx uv uvx yarn";

/// These do, when they follow one of the above.
const PASSES_ON: &str = "-m compose dlx exec run run-script tool x";

/// Their arguments are code, or they change the shell itself.
const NEVER: &str = ". alias awk declare enable eval export fd find fish gawk gdb getopts hash let \
    local mapfile mawk osascript parallel printf pwsh read readarray readonly rg script sed set \
    shopt sort source ssh su test trap typeset unset unshare watch [";

pub fn sensible(words: &[Word]) -> Option<String> {
    let mut prefix = Vec::new();
    for word in words {
        let word = word.literal().filter(|word| is_bare(word))?;
        let is_first = prefix.is_empty();
        prefix.push(word);
        if !is_first && listed(PASSES_ON, word) {
            // On its own, this one runs the project.
            if prefix == ["cargo", "run"] {
                return Some(prefix.join(" "));
            }
            continue;
        }
        let name = base_name(word).to_ascii_lowercase();
        let unversioned = name.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.');
        // After `cargo` or `npm run`, `test` is the name of a job and not a program.
        let is_program = is_first || word != "test";
        if word.starts_with(['-', '+']) || is_program && (listed(NEVER, &name) || is_wrapper(&name))
        {
            return None;
        }
        if !listed(NEEDS_MORE, unversioned) && !listed(SHELLS, &name) {
            return Some(prefix.join(" "));
        }
    }
    // Bare, these run the project's default job.
    matches!(prefix[..], ["make" | "just" | "rake"]).then(|| prefix.join(" "))
}

fn is_bare(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || "_-./:@+".contains(c))
}
