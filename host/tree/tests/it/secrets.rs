use deepreef_tree::Secrets;

use crate::scratch::Scratch;

const KEY: &str = "-----BEGIN EC PRIVATE KEY-----";

fn listed(secrets: &Secrets) -> String {
    let paths: Vec<_> = secrets.list().iter().map(|path| path.display().to_string()).collect();
    paths.join(" ")
}

fn is_secret(scratch: &Scratch, secrets: &Secrets, path: &str) -> bool {
    secrets.is_secret(path.as_ref(), &scratch.tree.stat(path.as_ref()).unwrap().unwrap())
}

#[test]
fn secrets_are_told_from_their_look_alikes() {
    #[rustfmt::skip]
    let secret = [
        ".dev.vars", ".docker/config.json", ".env", ".env-local", ".env.local", ".env_prod",
        ".envrc", ".env~", ".kube/config", "a.pem", "credentials.json", "deploy_key",
        "ignored/.netrc", "keys/id_ed25519", "master.key", "prod.env", "prod.tfvars", "secrets.yaml",
        "service-account-1.json", "terraform.tfstate",
    ];
    let public = [
        (".gitignore", "ignored"),
        (".env.example", ""),
        (".env-sample", ""),
        (".environment", ""),
        ("example.env", ""),
        ("terraform.tfvars.example", ""),
        ("config.json", ""),
        ("hotkey", "ctrl-c"),
        (".env.local.sample", ""),
        (".npmrc", "save-exact=true"),
        ("cert.pem", "-----BEGIN CERTIFICATE-----"),
        ("keys/id_ed25519.pub", ""),
        ("node_modules/x/.env", ""),
        ("target/CACHEDIR.TAG", ""),
        ("target/test.key", KEY),
    ];
    let scratch = Scratch::new(&[&secret.map(|path| (path, KEY))[..], &public].concat());
    let secrets = Secrets::new(&scratch.tree);
    assert!(secret.iter().all(|path| is_secret(&scratch, &secrets, path)));
    assert!(!public.iter().any(|(path, _)| is_secret(&scratch, &secrets, path)));
    assert_eq!(listed(&Secrets::new(&scratch.tree)), secret.join(" "));
}

#[test]
fn a_secret_is_one_under_every_name() {
    let scratch = Scratch::new(&[("app/.env", ""), ("local.txt", "")]);
    scratch.sh("ln app/.env notes");
    assert!(is_secret(&scratch, &Secrets::new(&scratch.tree), "notes"));
    scratch.sh("rm notes; ln -s local.txt .env");
    let secrets = Secrets::new(&scratch.tree);
    assert!(is_secret(&scratch, &secrets, "local.txt"));
    scratch.sh("mv app node_modules; mv local.txt moved; mkdir new; touch new/.env");
    assert!(is_secret(&scratch, &secrets, "moved"));
    assert_eq!(listed(&secrets), "moved new/.env node_modules/.env");
}

#[test]
fn a_tracked_file_is_no_secret_unless_it_was_added_meanwhile() {
    let commit = "git -c user.name=a -c user.email=a@example.com commit -qm a";
    for setup in [
        "git init -q; touch .env.test; git add .".into(),
        "git init -q --object-format=sha256; touch .env.test; git add .".into(),
        "git init -q ..; touch .env.test; git add .; git update-index --split-index".into(),
        "git init -q; git init -q --separate-git-dir ../git sub; touch sub/.env; git -C sub add ."
            .into(),
        format!(
            "git init -q ../main; cd ../main; touch .env.test; git add .; {commit}
             git worktree add -q ../work"
        ),
    ] {
        let scratch = Scratch::new(&[]);
        scratch.sh(&setup);
        scratch.write(".env", "");
        let secrets = Secrets::new(&scratch.tree);
        assert_eq!(listed(&secrets), ".env", "{setup}");
        scratch.sh("git add .env; touch .env");
        assert_eq!(listed(&secrets), ".env", "{setup}");
        assert!(is_secret(&scratch, &secrets, ".env"));
    }
}

#[test]
fn a_continued_session_remembers_what_was_secret() {
    let scratch = Scratch::new(&[(".env", "")]);
    let file = scratch.outside.path().join("secrets");
    Secrets::remembering(&scratch.tree, &file).unwrap().list();
    scratch.sh("git init -q; git add .env");
    assert!(is_secret(&scratch, &Secrets::remembering(&scratch.tree, &file).unwrap(), ".env"));
    assert_eq!(listed(&Secrets::new(&scratch.tree)), "");
}

#[test]
fn a_marker_dropped_beside_a_secret_does_not_uncover_it() {
    let scratch = Scratch::new(&[("app/.env", "")]);
    std::thread::sleep(std::time::Duration::from_millis(25));
    let secrets = Secrets::new(&scratch.tree);
    scratch.write("app/CACHEDIR.TAG", "");
    assert!(is_secret(&scratch, &secrets, "app/.env"));
}
