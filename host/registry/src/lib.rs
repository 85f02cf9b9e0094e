//! Fetches and publishes plugins.
