//! Ordinary use in Chinese, which shows no English of the host's.

use super::driver::*;
use crate::support::*;

/// Names of things, keys, and what the test itself typed or scripted.
const NAMES: &str = "deepreef work lab worker ask auto locked namespaces landlock files shell write file run command \
    txt touch test enter esc ms diff undo redo apply context compact workflow loop model \
    supervisor git MiB AGENTS md Done";

fn start(lab: &Lab, arguments: &[&str]) -> Tui {
    lab.config("ui.language = 'zh'");
    let tui = Tui::start(lab.command(arguments), 120);
    tui.wait_for("/ 命令");
    tui
}

#[track_caller]
fn answer(tui: &Tui, title: &str, key: &str) {
    assert_chinese(&tui.wait_until(title, |text| text.contains(title) && text.contains("按键或")));
    tui.enter(key);
}

#[track_caller]
fn settle(tui: &Tui, wanted: &str) {
    assert_chinese(
        &tui.wait_until(wanted, |text| text.contains(wanted) && text.contains("描述任务")),
    );
}

#[track_caller]
fn assert_chinese(text: &str) {
    // A word with several slashes is the scratch folder's path.
    let words = text.split_whitespace().filter(|word| word.matches('/').count() < 2);
    for word in words.flat_map(|word| word.split(|c: char| !c.is_ascii_alphabetic())) {
        let is_name = NAMES.split_whitespace().any(|name| name == word);
        assert!(word.len() < 3 || is_name, "{word} in:\n{text}");
    }
}

#[test]
fn approvals_the_receipt_and_replies_to_commands() {
    let lab = Lab::new();
    lab.server.script("worker", [write("a.txt", "一\n"), shell("touch b.txt")]);
    let tui = start(&lab, &["--trust", "--mode", "ask"]);
    for (command, reply) in [
        ("/context", "发出第一个请求后"),
        ("/compact", "还没有可总结的对话"),
        ("/undo", "没有可撤销的改动"),
        ("/workflow loop", "尚未设置监督者"),
    ] {
        settle(tui.enter(command), reply);
    }
    answer(tui.enter("开始"), "编辑需经你批准", "y");
    answer(&tui, "命令需经你批准", "n");
    settle(&tui, "没有运行任何检查");
    answer(tui.enter("/undo"), "始终不包括", "y");
    settle(&tui, "✓ 已撤销");
}

#[test]
fn locked_work_that_is_verified_and_applied() {
    let lab = Lab::new();
    lab.server.script("worker", [write("a.txt", "一\n")]);
    let tui = start(&lab, &["--check", "test -f a.txt", "开始"]);
    answer(&tui, "是否信任此文件夹", "l");
    settle(&tui, "test -f a.txt 在最终的文件上通过");
    answer(tui.enter("/apply"), "应用到你的文件夹", "y");
    settle(&tui, "✓ 已应用");
}
