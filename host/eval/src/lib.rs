//! Runs a folder of tasks for several configurations and compares them.
