//! The path rules as a profile for `sandbox-exec` on macOS.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::Path;

use crate::rules::{Access, Rules};

pub(crate) const PROGRAM: &str = "/usr/bin/sandbox-exec";

const BASE: &str = r#"(version 1)
(deny default)
(allow process-exec process-fork)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read ipc-posix-sem file-read-metadata)
(deny sysctl-read (sysctl-name-prefix "kern.procargs"))
(allow file-read-data (literal "/"))
(allow file-read* file-write-data (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
"#;

const NETWORK: &str = r#"(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.configd"))
"#;

/// What a profile allows beside files.
pub(crate) struct Sockets<'a> {
    pub network: bool,
    /// The folder where commands may talk over Unix sockets.
    pub folder: &'a Path,
    pub host_ports: &'a [u16],
    pub published_ports: &'a [u16],
}

/// The arguments for [`PROGRAM`] that come before the command. Paths travel as parameters, so no
/// file name can change the profile.
pub(crate) fn arguments(rules: &Rules, sockets: &Sockets<'_>) -> Vec<OsString> {
    let mut arguments = Vec::new();
    let mut parameter = |path: &Path| {
        let name = format!("P{}", arguments.len());
        let mut definition = OsString::from(format!("-D{name}="));
        definition.push(path);
        arguments.push(definition);
        format!("(param \"{name}\")")
    };

    // The last matching line decides, and deeper rules come later.
    let mut profile = BASE.to_owned();
    for (path, access) in rules.iter() {
        let filter = format!("(subpath {})", parameter(path));
        profile += &match access {
            Access::Hide => format!("(deny file-read-data file-read-xattr file-write* {filter})\n"),
            Access::Read => format!("(allow file-read* {filter})\n(deny file-write* {filter})\n"),
            Access::Write => format!("(allow file-read* file-write* {filter})\n"),
        };
    }
    for folder in rules.pinned() {
        profile += &format!("(deny file-write-unlink (literal {}))\n", parameter(folder));
    }
    profile += &format!("(allow network* (subpath {}))\n", parameter(sockets.folder));
    if sockets.network {
        profile += NETWORK;
    }
    for port in sockets.host_ports.iter().chain(sockets.published_ports).collect::<BTreeSet<_>>() {
        profile += &format!("(allow network-outbound (remote tcp \"localhost:{port}\"))\n");
    }
    for port in sockets.published_ports {
        profile +=
            &format!("(allow network-bind network-inbound (local tcp \"localhost:{port}\"))\n");
    }
    arguments.extend(["-p".into(), profile.into(), "--".into()]);
    arguments
}

#[cfg(test)]
mod tests {
    use super::*;

    fn build(rules: &[(&str, Access)], network: bool) -> (Vec<OsString>, String) {
        let mut all = Rules::default();
        rules.iter().for_each(|(path, access)| all.set(path, *access));
        let folder = Path::new("/t");
        let sockets = Sockets { network, folder, host_ports: &[5432], published_ports: &[] };
        let arguments = arguments(&all, &sockets);
        let profile = arguments[arguments.len() - 2].to_str().unwrap().to_owned();
        (arguments, profile)
    }

    #[test]
    fn deeper_rules_come_later_and_folders_above_them_cannot_move() {
        let (arguments, profile) =
            build(&[("/w/app/.env", Access::Hide), ("/w", Access::Write)], false);
        assert_eq!(arguments[..3], ["-DP0=/w", "-DP1=/w/app/.env", "-DP2=/w/app"]);
        let lines: Vec<_> = profile.strip_prefix(BASE).unwrap().lines().take(3).collect();
        let expected = [
            r#"(allow file-read* file-write* (subpath (param "P0")))"#,
            r#"(deny file-read-data file-read-xattr file-write* (subpath (param "P1")))"#,
            r#"(deny file-write-unlink (literal (param "P2")))"#,
        ];
        assert_eq!(lines, expected);
    }

    #[test]
    fn a_file_name_cannot_change_the_profile() {
        let (_, hostile) = build(&[("/w/\")) (allow default) ;", Access::Read)], false);
        assert_eq!(hostile, build(&[("/w/plain", Access::Read)], false).1);
    }

    #[test]
    fn without_the_network_only_opened_ports_are_allowed() {
        let (_, offline) = build(&[], false);
        assert!(offline.contains(r#"(remote tcp "localhost:5432")"#));
        assert!(!offline.contains("(remote ip)"));
        assert!(build(&[], true).1.contains("(remote ip)"));
    }
}
