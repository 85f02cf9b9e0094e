use deepreef_protocol::Secret;
use deepreef_report::{Format, Redactor};
use serde_json::json;

use crate::log::{Log, alone};

fn redactor() -> Redactor {
    let known = ["known-one", "known-one-and-more", "quoted\"secret"].map(Secret::new);
    Redactor::new(known.into(), vec!["/root/".into(), "/".into()])
}

#[test]
fn credentials_go_and_what_is_around_them_stays() {
    let github = concat!("ghp", "_0123456789abcdefghij");
    let cases = [
        ("use § now.", github),
        ("-§\n", github),
        ("It is §.", github),
        (r"first\n§\n", github),
        ("id=§", concat!("AKIA", "IOSFODNN7EXAMPLE")),
        ("jwt §", concat!("eyJ", "hbGciOiJIUzI1NiJ9.eyJhIjoxfQ.c2ln")),
        ("postgres://app:§@db/main", "sword@fish"),
        ("+DEPLOY_TOKEN=§ make ship", "swordfish"),
        ("export AWS_SECRET_ACCESS_KEY='§'", "wJalr/XUtn+FEMI"),
        (r#"{"password": "§"}"#, "swordfish"),
        (r#"{\"apiKey\":\"§\"}"#, "0f3a9c1e5b7d"),
        (r#"env["client_secret"] = "§";"#, "0f3a9c1e5b7d"),
        ("  db.password: §\n", "hunter2"),
        ("tool --api-key § -v", "0f3a9c1e5b7d"),
        ("https://host/x?access_token=§&page=2", "0f3a9c1e5b7d"),
        ("-H 'Authorization: Basic §'", "dXNlcjpwYXNz"),
        ("with Bearer §", "abc123def456"),
        (r#"{"password": "§", "user": "ann"}"#, "correct horse battery"),
        (r#"{\"password\": \"§\", \"user\": \"ann\"}"#, r#"a \\\"quoted\\\" horse"#),
        ("DB_PASSWORD='§' make", "Zq1 correct horse"),
        (r#""password": "§""#, "$uper03!"),
        ("AWS_SECRET_ACCESS_KEY=§\n", "/JalrXUtnFEMI/K7MDENG+bPxRfiCY"),
        ("PASSWORD=§ make", "Tr0ub(x04"),
        ("TOKEN=§; make", "abc12345&rest"),
        ("Authorization: ApiKey §\n", "abc123def456"),
        ("Authorization: Other §\n", "abc123def456"),
        ("Authorization: Digest §\nHost: a", r#"username="ann", response="6629fae4""#),
        ("authorization: bearer §", "lettersonly"),
        ("Cookie: §\nHost: a", "id=abcdef; theme=dark"),
        ("login --password § -v", "hunterseven"),
        (r#""api_key": "§""#, "lettersonlykey"),
        (r#"client_secret = "§""#, "lettersonlykey"),
        ("password\t= §", "abc123def456"),
        (r"password\t=\t§\n", "abc123def456"),
        ("postgres://app:§@db/x", "pa/ss09"),
        ("https://§@host/x", "0f3a9c1e5b7d0f3a9c1e5b7d"),
        ("DB_PASS=§", "swordfish"),
        ("SECRET_KEY_BASE=§", "0f3a9c1e5b7d"),
        ("curl -sS -u ann:§ https://host/x", "swordfish"),
        (r#"curl --user \"ann:§\" host"#, "correct horse"),
        ("mysql -u root -p§ shop", "swordfish"),
        ("sshpass -p '§' ssh host", "swordfish"),
        ("redis-cli -h db -a § ping", "swordfish"),
        ("    POSTGRES_PASSWORD: §\n", "swordfish"),
        ("MYSQL_PWD=§ mysql", "swordfish"),
        ("Server=db;Password=§;Pooling=true", "swordfish"),
        ("jdbc:mysql://db/x?user=ann&password=§", "swordfish"),
        ("AccountName=a;AccountKey=§;", "Zm9vYmFyYmF6cXV4=="),
        ("https://host/x?sv=1&sig=§&se=2", "AbCdEfGhIjKl%3D"),
        ("<password>§</password>", "swordfish"),
        ("//host/:_auth=§", "YW5uOnN3b3JkZmlzaA1"),
        ("https://hooks.slack.com/services/§", "T0000/B0000/AbCdEfGhIjKlMn"),
        ("§", concat!("SG", ".AbCdEfGhIjKlMnOpQrSt.UvWxYz")),
        ("q=§", "quoted%22secret"),
        ("YW5uOm§Q==", "tub3duLW9uZ"),
        ("a §\n[… 9 bytes cut]\nb", "known-on"),
        ("a\n[… 9 bytes cut]\n§ b", "one-and-more"),
        ("语§语", "known-one-and-more"),
        ("§", r#"quoted\"secret"#),
    ];
    for (text, secret) in cases {
        assert_eq!(redactor().text(&text.replace('§', secret)), text.replace('§', "[redacted]"));
    }
}

#[test]
fn code_and_talk_of_credentials_stay_readable() {
    for text in [
        "let token = base64_decode(input); if token == other2345 { Token::Ident64Bit }",
        "password: String, secret = settings.secret, max_tokens=40960000",
        r#"{"password": "Enter your password", "token": "identifier"}"#,
        "DEPLOY_TOKEN=$TOKEN SSH_KEY=~/.ssh/id_ed25519 API_KEY=<your-key-123>",
        "postgres://app:${PASSWORD}@db:5432/main and http://localhost:8080/a@b",
        "730e6ac1f0b94c2d8e7a5b3c9d1f2e4a6b8c0d12 call_q7Zp2Lk9Xw4Rt8Vb1Nm6Hs3D",
        "sk-learn-compatible-wrapper npm_config_registry_url ASIA_PACIFIC_REGION_NAME",
        "if pem.contains(\"BEGIN PRIVATE KEY\") { return parse(pem) }",
        r#"print("password: " + name + " is wrong"); run(API_KEY=os.getenv("KEY"), TOKEN=fetch_token())"#,
        r#"{"password":"","name":"somebody"} password:\n  length: long\n"#,
        "Authorization: Bearer ${TOKEN}\nauthorization: Option<String>, cookie = jar.first2000",
        "SSH_KEY=/etc/ssh/ssh_host_ed25519_key --password --verbose http://host:{port}/@me",
        "curl -u $USER:$PASSWORD host; curl host | sort -u a:b; mysql -p shop; mkdir -pv x",
        "docker run mysql -p3306:3306 && Vec<Token>::new() <token>a word</token>",
        "DB_PASSWORD: SecretStr\nAPI_PASSWORD: string\nPWD=work sig=function(x)",
        "src/root ./root/x /rootfs /root-2 \\n \\",
    ] {
        assert_eq!(redactor().text(text), text);
    }
}

#[test]
fn a_private_key_goes_line_by_line_even_without_its_head() {
    let (line, end) = ("Ab1/+".repeat(13), concat!("-----END PRIVATE ", "KEY-----"));
    for (margin, next) in [("+", "\n"), ("12\t", "\n"), ("", "\\n")] {
        let lines = |lines: [&str; 4]| lines.map(|line| format!("{margin}{line}{next}")).concat();
        let gone = "[redacted]";
        assert_eq!(
            redactor().text(&lines([&line, &line, "Zm9v==", end])),
            lines([gone, gone, gone, end])
        );
    }
}

#[test]
fn code_beside_a_mention_of_a_private_key_stays() {
    let code = "\nURL = \"https://example.org/Some/Very/Long/Path/To/The/Manual/Of/It\"
        SHA=\"730e6ac1f0b94c2d8e7a5b3c9d1f2e4a6b8c0d12\"\ndelete_everything()\n";
    for mention in ["# Loads the PRIVATE KEY", concat!("HEAD = '-----BEGIN PRIVATE ", "KEY-----'")]
    {
        let text = format!("{mention}{code}");
        assert_eq!(redactor().text(&text), text);
    }
}

#[test]
fn colours_hide_no_secret_and_stay_where_there_is_none() {
    let marked = |text: &str| format!("\x1b[01;31m\x1b[K{text}\x1b[m\x1b[K");
    for (text, expected) in [
        (marked("ghp") + "_0123456789abcdefghij", "[redacted]"),
        (marked("TOKEN") + "=abc123def456", "TOKEN=[redacted]"),
        (marked("known") + "-one", "[redacted]"),
        (marked("plain"), marked("plain").as_str()),
    ] {
        assert_eq!(redactor().text(&text), expected);
    }
}

#[test]
fn the_home_folder_becomes_a_tilde() {
    let text = r"/root cd /root/src; cc -I/root/inc 'PATH=/bin:/root/bin' \n/root/x";
    assert_eq!(redactor().text(text), r"~ cd ~/src; cc -I~/inc 'PATH=/bin:~/bin' \n~/x");
}

#[test]
fn no_cut_leaves_half_a_secret_and_no_picture_is_kept() {
    let mut log = Log::default();
    let image = json!({ "media_type": "image/png", "base64": "pixels" });
    let arguments = json!({ "password": "swordfish", "known-one": 1 });
    log.start(&format!("{} known-one-and-more", "x".repeat(92)), alone())
        .add("message_added", json!({ "agent": "worker", "origin": "request", "message": { "text": "", "images": [image] } }))
        .request("worker", "cheap", None)
        .add("tool_started", json!({ "agent": "worker", "call_id": "c", "tool": "login", "arguments": arguments }));
    for format in [Format::Html, Format::Markdown, Format::Json] {
        let report = log.export_with(format, redactor());
        assert!(
            ["known-", "swordfish", "pixels"].iter().all(|it| !report.contains(it)),
            "{report}"
        );
    }
}
