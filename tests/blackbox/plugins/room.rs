//! When there is no room for an instance, in the pool or in the address space.

use super::*;

#[test]
fn a_full_pool_costs_the_call_and_says_why() {
    let lab = Lab::new();
    let slots = 128 + 16 * std::thread::available_parallelism().unwrap().get();
    // Each is told of the first call, starts nothing, and keeps its instance.
    let server = |n| format!("lsp.s{n} = {{ command = 'false', extensions = ['none'] }}\n");
    let with_servers = |count| {
        let config = (0..count).map(server).collect::<String>();
        lab.file("a", "first").file("b", "second").config(&config).auto([read("a"), read("b")])
    };
    assert_eq!(with_servers(slots - 1), ["first", "second"]);
    let results = with_servers(slots);
    assert_eq!(results[0], "first");
    assert_has(&results[1], "The plugin files failed: there is no room for another instance");
}

#[test]
#[cfg(target_os = "linux")]
fn calls_do_without_the_pool_in_a_limited_address_space() {
    use std::os::unix::process::CommandExt;

    use rustix::process::{Resource, Rlimit, setrlimit};

    let lab = Lab::new();
    let within = |gib: u64| {
        let limit = Rlimit { current: Some(gib << 30), maximum: Some(gib << 30) };
        let mut command = lab.command(&[&AUTO[..], &["Do it."]].concat());
        // SAFETY: it makes one system call, and allocates nothing.
        unsafe { command.pre_exec(move || Ok(setrlimit(Resource::As, limit)?)) };
        let search = call("search_files", json!({ "pattern": "hay" }));
        lab.file("a", "hay").server.script("worker", [read("a"), search]);
        lab.run(&mut command).ok().results()
    };
    // The smallest pool takes over 576 GiB.
    assert_eq!(within(256), ["hay", "a:1:hay"]);
    within(4).iter().for_each(|result| assert_has(result, "raise `ulimit -v`"));
}
