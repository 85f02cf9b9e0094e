//! Run reports and statistics, from a session's events.
