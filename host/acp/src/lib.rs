//! The client for editors, over the Agent Client Protocol.
