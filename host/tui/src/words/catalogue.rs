//! The English and the Chinese, side by side.

macro_rules! catalogue {
    ($($name:ident: $english:literal, $chinese:literal;)*) => {
        pub struct Words { $(pub $name: &'static str,)* }
        pub static ENGLISH: Words = Words { $($name: $english,)* };
        pub static CHINESE: Words = Words { $($name: $chinese,)* };
        #[cfg(test)]
        pub const PAIRS: &[(&str, &str)] = &[$(($english, $chinese),)*];
    };
}

catalogue! {
    // Input
    welcome: "/ commands  @ files  ! shell  ? keys", "/ 命令  @ 文件  ! 终端  ? 快捷键";
    placeholder: "Describe a task, or ask a question", "描述任务，或提出问题";
    placeholder_busy: "Type to steer the run", "输入消息以调整当前任务";
    placeholder_talk: "Talking with the {0} · /talk off", "正在与{0}对话 · /talk off";
    pasted: "[paste {0}: {1} characters]", "[粘贴 {0}：{1} 个字符]";
    shell_hint: "Runs as your own command. The model is told of its output.", "作为你自己的命令运行，输出会告知模型。";
    queued: "queued", "排队中";
    quit_again: "Press Ctrl+C again to exit", "再按一次 Ctrl+C 退出";
    resume_with: "To go on with this session: deepreef --resume {0}", "继续此会话：deepreef --resume {0}";
    editor_failed: "The editor failed, so the draft is unchanged: {0}", "编辑器出错，草稿未改动：{0}";
    image_unusable: "Cannot attach {0}: {1}", "无法附加 {0}：{1}";
    image_too_large: "it is larger than {0} MiB", "文件大于 {0} MiB";
    image_unknown: "it is not a PNG, JPEG, GIF or WebP file", "不是 PNG、JPEG、GIF 或 WebP 文件";
    earlier_prompts: "Earlier prompts", "历史输入";

    // Roles and activity
    supervisor: "Supervisor", "监督者";
    worker: "Worker", "执行者";
    subagent: "Subagent", "子代理";
    working: "Working", "工作中";
    thinking: "Thinking", "思考中";
    writing: "Writing", "回复中";
    stopping: "Stopping", "正在停止";
    loading: "Looking for servers and keys", "正在查找服务器和密钥";
    waiting: "Waiting for the model", "等待模型响应";
    looking_at: "Looking at {0}", "正在查看 {0}";
    candidate: "Candidate {0}: {1} of {2} tests pass", "候选 {0}：{2} 项测试中通过 {1} 项";
    candidate_too_slow: "Candidate {0}: did not finish in time", "候选 {0}：未在时限内结束";
    esc_stops: "esc to stop", "esc 停止";
    thought: "Thought for {0}", "思考了 {0}";
    retrying: "trying again in {0}", "{0} 后重试";
    dropped_output: "Dropped old tool output to make room.", "已丢弃旧的工具输出以腾出空间。";
    summarised: "Summarised the conversation to make room.", "已总结对话以腾出空间。";
    cleared: "Starting afresh.", "重新开始。";
    more_lines: "… {0} more lines · ctrl+o", "… 还有 {0} 行 · ctrl+o";
    earlier_lines: "… earlier lines · ctrl+o", "… 更早的内容 · ctrl+o";
    and_more: "… and {0} more", "… 还有 {0} 项";

    // Calls
    call_read: "Read", "读取";
    call_write: "Write", "写入";
    call_edit: "Edit", "编辑";
    call_list: "List", "列出";
    call_search: "Search", "搜索";
    call_run: "Run", "运行";
    call_check: "Check", "检查";
    call_delegate: "Delegate", "委派";
    exit_status: "exit {0}", "退出码 {0}";
    exit_signal: "signal {0}", "信号 {0}";

    // The workflow
    phase_plan: "plan", "规划";
    phase_work: "work", "执行";
    phase_check: "check", "检查";
    phase_review: "review", "评审";
    round: "round {0}", "第 {0} 轮";
    plan: "Plan", "计划";
    protect: "protect", "保护";
    verdict_continue: "Continue", "继续";
    verdict_revise: "Revise", "需要修改";
    verdict_approve: "Approved", "已批准";
    verdict_blocked: "Blocked", "受阻";
    verdict_ask: "A question for you", "需要你的回答";

    // Endings
    verified: "verified", "已验证";
    verified_before_too: "verified (passed before too)", "已验证（动手之前也已通过）";
    no_undo: "no undo", "无法撤销";
    reviewed: "reviewed", "已评审";
    unchecked: "unchecked", "未经检查";
    passed: "passed", "通过";
    failed: "failed", "失败";
    refused: "refused", "被拒绝";
    not_run: "not run", "未运行";
    stalled: "stalled", "停滞";
    blocked: "blocked", "受阻";
    needs_you: "needs you", "需要你处理";
    step_limit: "step limit", "达到步数上限";
    budget_spent: "budget spent", "预算用尽";
    usage_limit: "usage limit", "达到用量上限";
    cancelled: "cancelled", "已取消";
    added: "added", "新增";
    modified: "modified", "修改";
    deleted: "deleted", "删除";
    one_step: "1 step", "1 步";
    steps: "{0} steps", "{0} 步";
    bill: "{0} in · {1} out", "输入 {0} · 输出 {1}";
    tokens: "{0} tokens", "{0} 词元";
    next_undo: "/diff to review, /undo to take back", "/diff 查看改动，/undo 撤销";
    next_apply: "In a private copy: /diff to review, /apply to keep", "改动在私有副本中：/diff 查看，/apply 应用";

    // Approvals and questions
    may_read: "Read this file?", "允许读取此文件？";
    may_write: "Make this change?", "允许此改动？";
    may_fetch: "Reach this address?", "允许访问此网址？";
    may_run: "Run this command?", "允许运行此命令？";
    asked_by: "{0}, of the plugin {1}", "插件 {1} 的 {0}";
    covers: "A yes that lasts allows: {0}", "持续授权将允许：{0}";
    allow_once: "Yes, once", "允许一次";
    allow_run: "Yes, for this run", "本次任务内允许";
    allow_session: "Yes, for this session", "本次会话内允许";
    allow_always: "Yes, always in this folder", "在此文件夹始终允许";
    yes: "Yes", "是";
    no: "No", "否";
    no_because: "No, and say why", "拒绝并说明原因";
    why_not: "What should it do instead?", "应该怎么做？";
    your_answer: "Your answer", "你的回答";
    scroll_body: "lines {0}-{1} of {2} · pgup pgdn", "第 {0}-{1} 行，共 {2} 行 · pgup pgdn";
    keys_choose: "a key or ↑↓, then enter · esc to close", "按键或 ↑↓ 后按 enter · esc 关闭";
    keys_filter: "type to filter · ↑↓ enter · esc", "输入以筛选 · ↑↓ enter · esc";
    keys_stop: "a key or ↑↓, then enter · esc stops the run", "按键或 ↑↓ 后按 enter · esc 停止任务";
    keys_send: "enter to send · esc to cancel", "enter 发送 · esc 取消";
    keys_drafting: "↑↓ to answer · enter sends the draft", "↑↓ 回答 · enter 发送草稿";
    keys_wait: "Pause typing to answer", "停止输入后即可回答";
    confirm_undo: "Undo these changes?", "撤销这些改动？";
    confirm_redo: "Redo these changes?", "重做这些改动？";
    confirm_apply: "Apply these changes to your folder?", "将这些改动应用到你的文件夹？";
    undone: "Undone. /redo brings it back.", "已撤销。用 /redo 恢复。";
    redone: "Redone.", "已重做。";
    applied: "Applied. /undo takes it back.", "已应用。用 /undo 撤销。";
    nothing_to_undo: "There is nothing to undo.", "没有可撤销的改动。";
    nothing_to_redo: "There is nothing to redo.", "没有可重做的改动。";
    nothing_to_apply: "There is nothing to apply.", "没有可应用的改动。";
    unapplied: "The private copy has changes. /apply them first, or begin a /new session.", "私有副本中还有改动。请先 /apply，或用 /new 开始新会话。";
    apply_leaves_out: "/apply will leave out what is ignored, though the work may need it: {0}", "/apply 不会应用被忽略的文件，但这些改动可能需要它们：{0}";

    // First run
    pick_role: "For which role?", "选择角色";
    pick_provider: "Where does the {0}'s model run?", "{0}的模型在哪里运行？";
    pick_login: "A key for which provider?", "为哪个提供方输入密钥？";
    pick_model: "Which model of {0}?", "选择 {0} 的模型";
    provider_running: "running at {0}", "运行于 {0}";
    provider_absent: "not found at {0}", "未在 {0} 找到";
    provider_ready: "ready · {0}", "可用 · {0}";
    provider_needs_key: "needs a key · {0}", "需要密钥 · {0}";
    provider_free: "free · your code goes to {0}", "免费 · 你的代码会发往 {0}";
    gateway_warning: "Your prompts and code go to {0}, which may keep them or train on them.", "你的输入和代码会发往 {0}，对方可能保存或用于训练。";
    model_as_typed: "use this name", "使用此名称";
    no_supervisor: "one model does everything", "由一个模型完成全部工作";
    enter_key: "Your key for {0}", "{0} 的密钥";
    key_note: "It is not shown, and is sent only to {0}.", "密钥不会显示，且只发往 {0}。";
    needs_model: "no model · /model", "未选模型 · /model";
    trust_title: "Do you trust this folder?", "是否信任此文件夹？";
    trust_changed: "Its plugins, hooks or servers have changed since you trusted it.", "自上次信任以来，其插件、钩子或服务器已有变化。";
    trust_yes: "Trust it", "信任";
    trust_yes_detail: "work in place, with its config, AGENTS.md, skills, hooks and servers", "直接修改，并使用其配置、AGENTS.md、技能、钩子和服务器";
    trust_given: "Trusted {0}", "已信任 {0}";
    trust_no: "Work locked", "锁定工作";
    trust_no_detail: "on a private copy, until you /apply", "在私有副本中工作，直到 /apply";
    jail_title: "This machine has a weaker jail: {0}", "本机的沙箱较弱：{0}";
    jail_accept: "Accept it", "接受";
    jail_accept_detail: "commands run as the mode allows", "命令按当前模式运行";
    jail_decline: "Not now", "暂不";
    jail_decline_detail: "commands need your approval", "命令需经你批准";

    // Settings and reports
    none: "none", "无";
    folder: "Folder", "文件夹";
    session: "Session", "会话";
    mode_label: "Mode", "模式";
    workflow: "Workflow", "工作流";
    jail: "Jail", "沙箱";
    theme: "Theme", "主题";
    language: "Language", "语言";
    goal: "Goal", "目标";
    budget: "Budget", "预算";
    used: "Used", "已用";
    trusted: "trusted", "已信任";
    untrusted: "not trusted", "未信任";
    agent_settings: "{0} · thinking {1} · harness {2}", "{0} · 思考 {1} · 约束 {2}";
    jail_tier: "jail {0}", "沙箱 {0}";
    jail_failed: "commands cannot run", "无法运行命令";
    jail_failed_because: "Commands cannot run: {0}", "无法运行命令：{0}";
    jail_unaccepted: "not accepted", "未接受";
    context_used: "context {0}", "上下文 {0}";
    cache_hits: "cache {0}%", "缓存 {0}%";
    goal_used: "goal {0}", "目标 {0}";
    active: "active", "进行中";
    paused: "paused", "已暂停";
    complete: "complete", "已完成";
    no_goal: "There is no goal. Set one with /goal TEXT.", "当前没有目标。用 /goal 文本 设定。";
    goal_goes_on: "Going on with the unfinished goal. /goal clear drops it.", "继续未完成的目标。用 /goal clear 放弃。";
    next_budget: "Budget for the next goal: {0}", "下一个目标的预算：{0}";
    no_changes: "Nothing has changed.", "没有改动。";
    no_sessions: "This folder has no saved sessions.", "此文件夹没有已保存的会话。";
    pick_session: "Go on with which session?", "继续哪个会话？";
    just_now: "just now", "刚刚";
    minutes_ago: "{0} min ago", "{0} 分钟前";
    hours_ago: "{0} h ago", "{0} 小时前";
    days_ago: "{0} days ago", "{0} 天前";
    already_so: "That is how it is set already.", "当前已是此设置。";
    needs_supervisor: "There is no Supervisor. Choose one with /model supervisor.", "尚未设置监督者。用 /model supervisor 选择。";
    talk_begun: "Your messages now go to the {0} alone.", "现在起，你的消息只发给{0}。";
    talk_ended: "Your messages go to the workflow again.", "你的消息将重新交给工作流。";
    new_session: "A new session.", "新会话。";
    context_of: "The {0}'s context", "{0}的上下文";
    context_prefix: "Prompt and tools", "提示词与工具";
    context_messages: "Messages", "消息";
    context_output: "Tool output", "工具输出";
    context_free: "Free", "剩余";
    rules_allow: "Allow", "允许";
    rules_ask: "Ask", "询问";
    rules_deny: "Deny", "拒绝";
    grants_session: "This session", "本次会话";
    grants_always: "Always", "始终";
    grants_hint: "/permissions forget drops what your answers allowed.", "/permissions forget 可清除你给出的授权。";
    tools: "Tools", "工具";
    rights: "May", "权限";

    // Choices
    mode_ask: "asks before it edits or runs", "编辑或运行前先询问";
    mode_auto: "edits, and runs in the jail, unasked", "自动编辑，并在沙箱中运行";
    mode_read_only: "changes nothing", "不做任何改动";
    mode_locked: "works on a private copy", "在私有副本中工作";
    way_alone: "one model does everything", "一个模型完成全部工作";
    way_subagent: "the Supervisor talks with you and hands out tasks", "监督者与你对话并分派任务";
    way_loop: "the Supervisor plans and judges, the Worker works", "监督者规划并评审，执行者工作";
    thinking_off: "answers at once", "直接回答";
    thinking_high: "reasons first", "先推理再回答";
    thinking_max: "reasons as long as it can", "尽可能充分地推理";
    harness_guided: "the host drives, and the model only writes code", "由宿主主导，模型只编写代码";
    harness_strict: "one call a step, for small models", "每步一次调用，适合小模型";
    harness_normal: "catches repeats and empty replies", "处理重复和空回复";
    harness_loose: "only repairs calls", "仅修复调用";
    theme_auto: "as the terminal's background is", "跟随终端的背景色";
    theme_dark: "tints for a dark background", "适合深色背景";
    theme_light: "tints for a light background", "适合浅色背景";
    language_auto: "as the locale is", "跟随系统区域设置";
    language_en: "English", "英语 English";
    language_zh: "中文", "中文";
    talk_worker: "the Worker alone", "只与执行者对话";
    talk_supervisor: "the Supervisor alone", "只与监督者对话";
    talk_off: "back to the workflow", "回到工作流";

    // Commands
    unknown_command: "There is no command /{0}. /help lists them.", "没有 /{0} 命令。用 /help 查看全部。";
    usage: "Usage: /{0} {1}", "用法：/{0} {1}";
    help_help: "Commands and keys", "命令与快捷键";
    help_model: "Choose a role's model", "选择角色的模型";
    help_thinking: "How long a model reasons", "设置模型的推理程度";
    help_check: "The tests that run when a task has no check", "设置未指定检查时运行的测试";
    help_harness: "How firmly a model is guided", "设置对模型的约束程度";
    help_workflow: "How the roles share the work", "设置角色如何分工";
    help_talk: "Address one role", "只与一个角色对话";
    help_goal: "Keep working until it is shown to be done", "持续工作，直到证实完成";
    help_mode: "What may happen unasked", "设置哪些操作无需询问";
    help_permissions: "Rules, and what you have allowed", "查看规则和已给出的授权";
    help_diff: "What the latest task changed", "查看最近任务的改动";
    help_undo: "Take back the latest task's changes", "撤销最近任务的改动";
    help_redo: "Bring back what was undone", "恢复已撤销的改动";
    help_apply: "Copy locked work into your folder", "将锁定模式的改动应用到文件夹";
    help_context: "What fills the context", "查看上下文占用";
    help_compact: "Summarise the conversation now", "立即总结对话";
    help_sessions: "Go on with an earlier session", "继续以前的会话";
    help_new: "Begin a new session", "开始新会话";
    help_status: "Models, mode, jail and cost", "查看模型、模式、沙箱和费用";
    help_config: "The config in force", "查看当前配置";
    help_plugins: "Plugins, and what each may do", "查看插件及其权限";
    help_login: "Enter or replace a provider's key", "输入或更换提供方的密钥";
    help_theme: "Colours for a light or dark terminal", "选择浅色或深色主题";
    help_lang: "English or 中文", "切换 English 或中文";
    help_exit: "Leave", "退出";

    // Keys
    key_send: "Send, or steer a run", "发送，或调整当前任务";
    key_newline: "New line (also Shift+Enter, or \\ Enter)", "换行（也可用 Shift+Enter 或 \\ Enter）";
    key_stop: "Stop the run", "停止任务";
    key_mode: "Next mode", "切换模式";
    key_history: "Earlier prompts, and search them", "浏览、搜索历史输入";
    key_transcript: "Everything, with search", "查看并搜索完整记录";
    key_editor: "Write in $EDITOR", "在 $EDITOR 中编写";
    key_files: "Name a file, or attach an image", "引用文件或附加图片";
    key_shell: "Run a shell line yourself", "自己运行终端命令";
    key_quit: "Clear the draft, stop, or exit", "清空草稿、停止或退出";

    // The full-screen view
    transcript: "Transcript", "完整记录";
    pager_keys: "q close · / search · n N next · ↑↓ pgup pgdn g G", "q 关闭 · / 搜索 · n N 下一个 · ↑↓ pgup pgdn g G";
    pager_needed: "A question is waiting · q to close", "有问题等待回答 · q 关闭";
    pager_failed: "Some of it could not be kept: {0}", "部分记录未能保存：{0}";
    not_found: "Not found: {0}", "未找到：{0}";
}
