# List the recipes
default:
    @just --list

# Build and run the agent, as in: just run --trust
[positional-arguments]
run *arguments:
    cargo run --release -- "$@"

# Run the tests, or those whose names hold FILTER
test *filter:
    cargo test --workspace {{ filter }}

# Check formatting and lints, on the host and in the plugins' own target
lint:
    .ci/lint

# Format the code
format:
    cargo fmt --all

# Check the licences, sources and duplicates of dependencies (needs cargo-deny)
deny:
    cargo deny --workspace --all-features check licenses sources
    cargo deny --workspace check bans

# Make the two release archives in target/dist (needs python3)
dist:
    packaging/dist.py

# Run the benchmarks of docs/performance.md, or one script of bench/ with its arguments
bench script="" *arguments:
    cargo build --release --bins --examples
    for name in {{ if script == "" { "bench sweep plugins reports tui" } else { script } }}; do \
        python3 -B bench/$name.py {{ arguments }} || exit; \
    done

# Fuzz one of the parsers in fuzz/targets (needs cargo-fuzz)
fuzz target seconds="60":
    cargo fuzz run -s none {{ target }} -- -max_total_time={{ seconds }} -max_len=600 -timeout=5
