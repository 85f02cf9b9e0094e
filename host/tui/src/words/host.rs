//! What the host says, in Chinese, and with slash commands where it names flags. A gist that has no
//! Chinese does not compile.

use deepreef_protocol::{Gap, Gist, Remark, Revision};

use super::{CHINESE, Words, fill};

impl Words {
    pub fn remark(&self, remark: &Remark) -> String {
        remark.gist().map_or_else(|| remark.to_string(), |gist| self.gist(gist))
    }

    fn is_chinese(&self) -> bool {
        std::ptr::eq(self, &CHINESE)
    }

    #[rustfmt::skip]
    fn gist(&self, gist: &Gist) -> String {
        match gist {
            Gist::Several(parts) => {
                let parts: Vec<_> = parts.iter().map(|part| self.gist(part)).collect();
                parts.join(" ").trim().to_owned()
            }
            // The receipt says so.
            Gist::InPrivateCopy { .. } => String::new(),
            Gist::LeavesOut { paths } => fill(self.apply_leaves_out, &[paths]),
            Gist::GoalGoesOn => self.goal_goes_on.into(),
            Gist::Revised(Revision::Undo) => self.undone.into(),
            Gist::Revised(Revision::Redo) => self.redone.into(),
            Gist::Revised(Revision::Apply) => self.applied.into(),
            Gist::NothingTo(Revision::Undo) => self.nothing_to_undo.into(),
            Gist::NothingTo(Revision::Redo) => self.nothing_to_redo.into(),
            Gist::NothingTo(Revision::Apply) => self.nothing_to_apply.into(),
            Gist::NeedsSupervisor => self.needs_supervisor.into(),
            Gist::Unapplied => self.unapplied.into(),
            _ if !self.is_chinese() => gist.to_string(),

            Gist::EditsAsk => "ask 模式下，编辑需经你批准。".into(),
            Gist::CommandsAsk => "ask 模式下，命令需经你批准。".into(),
            Gist::UsesNetwork => "此命令请求访问网络。".into(),
            Gist::ChangesGit => "此命令会改动 git 仓库。".into(),
            Gist::UsesNetworkAndChangesGit => "此命令请求访问网络，并会改动 git 仓库。".into(),
            Gist::LeavesJail => "此命令请求在沙箱外以你的全部权限运行。".into(),
            Gist::WeakJail => "本机的沙箱较弱，且你尚未接受（`deepreef doctor`、`--accept-jail landlock`）。".into(),
            Gist::NoJail => "本机没有沙箱，此命令将以你的全部权限运行（`deepreef doctor`、`--accept-jail none`）。".into(),
            Gist::MightBeDenied { rule } => format!("无法预知它会运行什么，规则 `{rule}` 可能禁止它。"),
            Gist::RuleAsks { rule } => format!("适用 permissions.ask 中的规则 `{rule}`。"),
            Gist::HardLinked { path } => format!("{path} 有可能位于工作区之外的硬链接，也会随之改动。"),
            Gist::Reaches { host } => format!("此工具请求访问 {host}。"),
            Gist::ServerCanChange { tool } => format!("其服务器可以做出改动。在 permissions.allow 中加入 `{tool}` 即可允许。"),
            Gist::ServerUsesNetwork { tool } => format!("其服务器会访问网络。在 permissions.allow 中加入 `{tool}` 即可允许。"),

            Gist::Passes { check } => format!("`{check}` 在最终的文件上通过"),
            Gist::NoCheck => "没有运行任何检查".into(),
            Gist::NeverFailed => "检查已通过，但动手之前没有见到任何一项失败".into(),
            Gist::KeptChanging { path } => format!("检查通过，但每次检查期间 {path} 都有改动"),
            Gist::PartlyUnseen => "检查通过，但无法得知中断的那次运行是否改动过测试".into(),
            Gist::PassesUnchanged => "检查由失败变为通过，但受跟踪的文件都没有改动".into(),
            Gist::TestChanged { path } => format!("检查已通过，但测试 {path} 本身被改动过"),
            Gist::FailedBefore { check } => format!("`{check}` 只有动手之前就已失败的部分未通过，且与本次请求无关"),
            Gist::NoCandidate => "模型没有给出可用的改动".into(),
            Gist::TestsAreSlow { command } => format!("`{command}` 太慢，不宜擅自运行，因此只运行与改动文件相关的测试（如果有）。如需全部运行，请用 /check 指定它。"),
            Gist::TestsNotRun { command } => format!("`{command}` 未获准运行，因此这次的工作未经检查。"),
            Gist::NowGuided => "模型没有改动任何文件，现改由宿主定位代码，只请模型编写代码。".into(),
            Gist::TestsOff => "在此文件夹中，未指定检查的任务不运行测试。".into(),
            Gist::TestsChosen { command } => format!("在此文件夹中，未指定检查的任务用 `{command}` 检查。"),
            Gist::TestsFound { command: None } => "在此文件夹中，未指定检查的任务用 deepreef 找到的测试检查。".into(),
            Gist::TestsFound { command: Some(command) } => format!("在此文件夹中，未指定检查的任务用 deepreef 找到的测试检查，上次是 `{command}`。"),
            Gist::Fails { check } => format!("检查 `{check}` 未通过"),
            Gist::ProtectedChanged { path } => format!("受保护的文件 {path} 被改动"),
            Gist::NotApproved { rounds, reason } => format!("{rounds} 轮后仍未获批准：{reason}"),
            Gist::NothingNew => "连续三步没有新进展".into(),
            Gist::CallsKeptFailing => "连续六次调用被拒绝、格式有误或超时".into(),
            Gist::EmptyReply => "模型的回复为空".into(),
            Gist::WentOn { times } => format!("目标已自动继续 {times} 次，仍未完成"),
            Gist::StepsSpent { limit } => format!("已达到 {limit} 步的上限"),
            Gist::TokensSpent { used, limit } => format!("词元预算已用尽：{used} / {limit}"),
            Gist::MoneySpent { used, limit } => format!("费用预算已用尽：${used:.4} / ${limit}"),
            Gist::Cancelled => "已由你取消".into(),

            Gist::ChangedAfterChecks => "文件在检查之后有改动，将重新运行检查。".into(),
            Gist::Loading { model } => format!("正在等待服务器加载 {model}。"),
            Gist::KeyStored { origin } => format!("密钥已保存，只会发往 {origin}。"),

            Gist::OfTask { label } => format!("对应的任务：“{label}”"),
            Gist::Inferred { path } => format!("{path} 属于推断：它在某条命令运行期间发生了变化。"),
            Gist::NotCovered { path } => format!("不包括 {path}。"),
            Gist::AlreadyMade => "所有文件都已是此操作之后的样子。".into(),
            Gist::Interrupted => "此任务有一条命令未结束，它最后的改动可能不包括在内。".into(),
            Gist::InTheWay => "被忽略的数据库或机密文件保持不变，因为你可能也写过它。要取回旧文件，请先移走现有文件再撤销；若已撤销，请先重做。".into(),
            Gist::NeverCovered { mib } => format!("始终不包括：命令对构建产物、依赖、被忽略的大文件夹、超过 {mib} MiB 的文件、.git 以及此文件夹之外所做的改动。"),

            Gist::MustWait => "需要等当前任务结束".into(),
            Gist::TakesNoImages { model } => format!("{model} 不接受图片"),
            Gist::NoContextYet => "发出第一个请求后才能得知上下文占用".into(),
            Gist::NothingToCompact => "还没有可总结的对话".into(),
            Gist::TooShortToCompact => "对话还很短，无需总结。".into(),
        }
    }

    #[rustfmt::skip]
    pub fn gap(&self, gap: Gap) -> String {
        String::from(match gap {
            _ if !self.is_chinese() => return gap.to_string(),
            Gap::GitWritable => "能写入工作区的命令可以改动其中的 .git 和 .deepreef；能提交的命令可以改动 git 的配置和钩子。",
            Gap::SecretsReadable => "能写入工作区的命令可以读取其中的机密文件。",
            Gap::MetadataOpen => "命令可以改动工作区之外你的文件的权限和时间、探测路径是否存在，并列出你的进程。",
            Gap::ServersNeedNetwork => "没有私有的回环网络：命令需要网络权限才能运行服务器。",
            Gap::ServersNeedPort => "没有私有的回环网络：服务器需要网络权限或已开放的端口。",
            Gap::NoTerminalOrTmp => "命令无法打开伪终端，也无法使用 /tmp 或共享内存。",
            Gap::NoPorts => "无法开放单个端口。",
            Gap::StateListed => "状态文件夹位于工作区内，因此命令可以列出其中的名称，且无法在其上级文件夹中创建文件。",
            Gap::FilesTruncatable => "命令可以清空工作区之外你的文件。",
            Gap::SignalsOpen => "命令可以向你的其他进程发送信号，包括负责清理它们的进程。",
            Gap::PathsVisible => "命令可以探测路径是否存在。",
            Gap::ProcessesOutlive => "脱离进程组的进程可能在代理退出后继续运行。",
            Gap::FilesOpen => "命令可以读取和改动你能访问的所有文件，包括密钥和 .git。",
            Gap::NetworkOpen => "命令可以使用网络和你的套接字，并向你的缓存中安装内容。",
            Gap::ProcessesOpen => "命令可以查看你的其他进程并向其发送信号，包括代理本身。",
        })
    }
}
