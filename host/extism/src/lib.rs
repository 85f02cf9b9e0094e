//! Runs tools written for the Extism ABI.
