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

# Run the benchmarks of docs/performance.md (needs python3 and ripgrep)
bench *names:
    cargo build --release
    bench/bench.py {{ names }}
