//! A plugin that tries one right at a time, so that tests can see what a grant allows.

mod tool;

deepreef_sdk::plugin!(tools: [tool::attempt]);
