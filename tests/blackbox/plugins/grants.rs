//! What the user agrees to, and that a plugin never has more.

use super::*;

const WIDER: (&str, &str) = ("read = [\"docs\"]", "read = [\".\"]");

#[test]
fn flags_narrow_a_grant_and_the_narrowing_outlasts_an_update() {
    let lab = lab();
    lab.file("docs/sub/b.md", "deeper");
    let narrow = ["grant", "unruly", "--only", "read=./docs/sub/", "--without", "write,memory"];
    let shown = plugin(&lab, &narrow).ok().stdout;
    assert_has(&shown, "and may not:\n  read      read \"docs\"\n  write     write \"docs/out\"");

    lab.file("../p.wasm", asking(WIDER.0, WIDER.1));
    assert_lacks(&plugin(&lab, &["update", "unruly"]).ok().stdout, "more than before");
    assert_eq!(peek(&lab, "docs/sub/b.md").ok().stdout, "deeper\n");
    assert_has(&peek(&lab, "docs/a.md").exits(1).stderr, "granted it less than it asks for");
    let results = lab.auto([
        call("plant", json!({ "path": "docs/out/w" })),
        call("forget_as_reader", json!({ "id": "1" })),
    ]);
    assert!(!lab.has("docs/out/w"));
    assert_has(&results[1], "may not use memory");

    plugin(&lab, &["grant", "unruly", "--with", "read"]).exits(3);
    peek(&lab, "private").exits(1);
    plugin(&lab, &["grant", "unruly", "--with", "read", "--yes"]).ok();
    assert_eq!(peek(&lab, "private").ok().stdout, "hush\n");
}

#[test]
fn narrowing_never_gives_what_was_not_asked_for() {
    let lab = lab();
    plugin(&lab, &["grant", "unruly", "--only", "read=.", "--only", "programs=sh"]).ok();
    peek(&lab, "docs/a.md").ok();
    peek(&lab, "private").exits(1);
    assert_has(&lab.auto([call("converse", json!({ "argv": ["sh"] }))])[0], "may not run sh");
    assert_has(&plugin(&lab, &["grant", "unruly", "--only", "memory=x"]).exits(2).stderr, "whole");
}

#[test]
fn the_user_can_ask_for_less_at_the_prompt() {
    let lab = Lab::new();
    lab.file("../p.wasm", &*WASM).file("docs/a.md", "public").file("docs/b.md", "other");
    let mut terminal = Terminal::open(&lab, &["plugin", "install", "../p.wasm"], []);
    for (question, answer) in [
        ("[l]ess: ", "l"),
        ("may have: ", "docs/a.md"),
        ("may have: ", "n"),
        ("may have: ", ""),
        ("[n]o: ", "no"),
    ] {
        terminal.wait_for(question);
        terminal.press(&format!("{answer}\n"));
    }
    let shown = terminal.wait_for("[l]ess: ");
    assert_has(&shown, "read \"docs/a.md\"");
    assert_lacks(&shown, "docs/out");
    terminal.press("y\n");
    terminal.finish(&lab).ok();
    peek(&lab, "docs/a.md").ok();
    peek(&lab, "docs/b.md").exits(1);
}

#[test]
fn an_update_that_asks_for_more_shows_the_difference_and_asks_again() {
    let lab = lab();
    lab.file("../p.wasm", asking(WIDER.0, WIDER.1));
    let shown = plugin(&lab, &["update", "unruly"]).exits(3).stdout;
    assert_has(&shown, "It could also:\n  read      read the whole workspace\n");
    assert_lacks(&shown, "write");
    peek(&lab, "private").exits(1);

    plugin(&lab, &["update", "unruly", "--yes"]).ok();
    peek(&lab, "private").ok();
    assert_eq!(fs::read_dir(lab.state.join("plugins/unruly")).unwrap().count(), 1);
}

#[test]
fn a_grant_holds_only_for_the_bytes_that_it_was_given_for() {
    let lab = lab();
    let folder = code_folder(&lab);
    fs::remove_file(folder.join("plugin.cwasm")).unwrap();
    put(&folder.join("plugin.wasm"), patched("on purpose", "by mistake"));
    assert_has(&peek(&lab, "docs/a.md").exits(1).stderr, "not the one that was installed");
    put(&folder.join("plugin.wasm"), &*WASM);
    peek(&lab, "docs/a.md").ok();
}

#[test]
fn a_plugin_of_the_same_name_from_elsewhere_gets_neither_its_place_nor_its_data() {
    let (lab, wasm) = (Lab::new(), asking("memory = true", "memory = true\ndata = true"));
    let keep = |text: &str| {
        let note = json!({ "text": text }).to_string();
        plugin(&lab, &["call", "unruly", "swap_note", &note, "--trust"]).ok().stdout
    };
    install(&lab, &wasm).ok();
    keep("mine");
    let stranger = ["install", "--yes", "../other.wasm"];
    let refusal = plugin(lab.file("../other.wasm", &wasm), &stranger).exits(2).stderr;
    assert_has(&refusal, "deepreef plugin update unruly");

    assert_has(&plugin(&lab, &["remove", "unruly"]).ok().stdout, "Its data stays");
    plugin(&lab, &stranger).ok();
    assert_eq!(keep("theirs"), "\n");
    plugin(&lab, &["remove", "unruly", "--data"]).ok();
    install(&lab, &wasm).ok();
    assert_eq!(keep(""), "mine\n");
    assert_eq!(fs::read_dir(lab.state.join("data")).unwrap().count(), 1);
}

#[test]
fn a_model_cannot_install_or_grant() {
    let lab = lab();
    if lab.has_tier("namespaces") {
        plugin(&lab, &["grant", "unruly", "--without", "read"]).ok();
        let (before, state) = (fs::read(index_file(&lab)).unwrap(), lab.state.display());
        let binary = Path::new(env!("CARGO_BIN_EXE_deepreef"));
        lab.file("p.wasm", &*WASM).config(&format!("jail.read = [{:?}]", binary.parent().unwrap()));
        let deepreef = format!("DEEPREEF_HOME={state} {}", binary.display());
        let results = lab.auto([
            shell(&format!("{deepreef} --version")),
            shell(&format!("{deepreef} plugin grant unruly --with read --yes")),
            shell(&format!("{deepreef} plugin update unruly p.wasm --with read --yes")),
            write(index_file(&lab).to_str().unwrap(), "{}"),
        ]);
        assert_has(&results[0], env!("CARGO_PKG_VERSION"));
        assert_eq!(fs::read(index_file(&lab)).unwrap(), before);
    }
}

#[test]
fn other_code_from_the_same_place_is_asked_about_with_what_it_would_inherit() {
    let (lab, wasm) = (lab(), asking("memory = true", "memory = true\nsettings = ['key']"));
    lab.config("settings.unruly.key = 'hush'");
    assert_has(&lab.auto_with(&["Go."], []).ok().stderr, "unknown key `key`");
    let shown = plugin(lab.file("../p.wasm", wasm), &["install", "../p.wasm"]).exits(3).stdout;
    assert_has(&shown, "It replaces unruly 0.1.0.\nIt reads your settings.unruly.key.");
}

#[test]
fn no_plugin_displaces_the_users_server_or_silences_their_guard() {
    let lab = Lab::new();
    let refusal = install(lab.config("mcp.peek.command = ['true']"), &WASM).exits(1).stderr;
    assert_has(&refusal, "is taken by your server mcp.peek");

    lab.config("hooks.guard = { on = ['before-tool'], command = 'exit 2' }");
    install(&lab, &asking("memory = true", "memory = true\nserves = 'hooks'")).ok();
    assert_has(&lab.auto([shell("touch x")])[0], "The hook guard refused");
}
