//! `nexus history` and `nexus ask`: the context, the two APIs and their errors.

use crate::support::{model::KEY, *};
use serde_json::{Value, json};

fn system(request: &Value) -> &str {
    request["system"].as_str().or(request["messages"][0]["content"].as_str()).unwrap()
}

#[test]
fn history_needs_no_model_and_goes_with_its_terminal() {
    let world = World::new();
    world.write("sub/none", "");
    for shell in SHELLS {
        let term = world.open(shell, shell);
        for line in ["cd sub", " echo private", "sleep 0.2; sh -c 'exit 3'"] {
            term.types(&format!("{line}\r"));
            let published = Some(line).filter(|line| !line.starts_with(' '));
            world.until(shell, json!({"command": published, "ready": true}));
        }
        term.types("cat\r");
        world.until(shell, json!({"program": "cat"}));
        let all = world.nexus(&["history", "--json"]).exits(0).json();
        let rows: Vec<_> = all
            .as_array()
            .unwrap()
            .iter()
            .map(|row| (row["command"].as_str().unwrap(), row["exit_code"].as_i64()))
            .collect();
        assert_eq!(rows, [("cd sub", Some(0)), ("sleep 0.2; sh -c 'exit 3'", Some(3)), ("cat", None)], "{shell}");
        assert_has(&all[1], json!({"name": shell, "cwd": world.path("sub")}));
        assert!(all[1]["duration_ms"].is_u64() && all[0]["cwd"] == json!(world.home), "{all}");
        assert!(world.nexus(&["history"]).out.contains("~/sub"));
        drop(term);
        until_equal(|| world.nexus(&["history", "--json"]).out, "[]\n");
    }
    let term = world.open("t", "zsh");
    term.types(&(1..=105).map(|n| format!("true {n}\r")).collect::<String>());
    world.until("t", json!({"command": "true 105", "ready": true}));
    assert_eq!(world.nexus(&["history", "--json"]).json()[0]["command"], "true 6");
    assert!(world.nexus(&["ask", "why"]).exits(1).err.contains("add [assistant]"));
}

#[test]
fn the_context_tells_of_each_terminal_and_no_secret_leaves() {
    let world = World::new();
    let model = Model::start(&world, "openai", "completion = true\nintercept_gap_ms = 0");
    let token = "ghp_plantedPLANTEDplantedPLANTEDplanted0";
    world.write("secrets", &format!("{}{token}\nDB_PASSWORD=plantedpw\nmine is {KEY}\n", "padding ".repeat(11)));
    world.run("ssh-keygen", &["-q", "-t", "ed25519", "-N", "", "-f", "id"]).exits(0);
    let (here, _other) = (world.open("here", "bash"), world.open("other", "zsh"));
    let _outer = world.running("outer", "nexus-shell --name muted --shell fish", json!({"kind": "remote"}));
    world.ready("muted");
    world.nexus(&["mute", "--to", "muted"]).exits(0);
    let run = |name, line: &str| drop(world.send(&["--to", name, "--wait", line]));
    run("here", &format!("cat secrets id; true {token} https://me:plantedpw@example.invalid/"));
    run("here", " echo planted-by-space");
    run("here", "seq 300000; ls missing");
    run("muted", "echo planted-in-muted");
    run("other", "echo from-the-other");

    here.types(&format!("cat secrets | nexus ask is {token} valid\r"));
    here.shows("You said «is [MASKED] valid");
    let request = model.requests().remove(0);
    let wanted = [
        "## Terminal other",
        "$ echo from-the-other\nfrom-the-other\n",
        "## Terminal here (the current one)",
        "DB_PASSWORD=[MASKED]",
        "$ seq 300000; ls missing\n1\n2\n",
        "300000\nls: ",
        "[FAILED: 2]",
    ];
    let places: Vec<_> = wanted
        .iter()
        .map(|text| system(&request).find(text).unwrap_or_else(|| panic!("no {text:?} in {}", system(&request))))
        .collect();
    assert!(places.is_sorted() && system(&request).len() < 13_000 && system(&request).ends_with("[FAILED: 2]"));

    world.ready_now("here");
    here.types(":");
    here.shows("❯");
    here.types("/debug context > shown\r");
    here.shows("saved in shown");
    here.types("why\r");
    assert_eq!(
        world.read("shown"),
        format!("[system]\n{}\n\n[user]\n(your question)\n", system(&model.request("why")))
    );
    here.shows("«why»");
    here.types("\x1b");
    world.ready("here");
    here.types("echo x");
    model.request("echo x");
    let (sent, id) = (json!(model.requests()).to_string(), world.read("id"));
    assert!(
        !sent.to_lowercase().contains("planted")
            && !sent.contains(KEY)
            && id.lines().skip(1).all(|line| !sent.contains(line)),
        "{sent}"
    );
}

#[test]
fn both_apis_answer_and_each_failure_is_one_line_with_its_cause() {
    for api in ["openai", "anthropic"] {
        let world = World::new();
        let model = Model::start(&world, api, "");
        for (question, answer) in
            [("日本語?", "You said «日本語?»\n"), ("escapes", "safe text\n"), ("whole", "at once\n")]
        {
            assert_eq!(world.nexus(&["ask", question]).exits(0).out, answer, "{api}");
        }
        let fails = |question: &str, cause: &str| {
            let error = world.nexus(&["ask", question]).exits(1).err;
            assert!(
                error.contains(cause) && error.lines().count() == 1 && !error.contains('\x1b'),
                "{api}, {question}: {error}"
            );
        };
        for (question, cause) in [
            ("429", "rate-limited; try again in 7 s"),
            ("529", "overloaded"),
            ("404", "check assistant.base_url"),
            ("307", "HTTP 307"),
            ("400", "says no"),
            ("overload", "Overloaded"),
            ("break", "broke off"),
            ("html", "not in the form of its API"),
            ("empty", "is empty"),
            ("/sesions", "not a command"),
        ] {
            fails(question, cause);
        }
        assert_eq!(model.requests().len(), 12);
        for (settings, question, cause) in [
            ("timeout = '200ms'", "echo slow", "silent for 200ms"),
            ("api_key_command = 'echo wrong'", "x", "refused the key"),
            ("api_key_command = 'echo locked >&2; false'", "x", "locked"),
            ("api_key_env = 'NO_SUCH_KEY'", "x", "NO_SUCH_KEY is not set"),
        ] {
            Model::start(&world, api, settings);
            fails(question, cause);
        }
        let config = world.read(".config/nexus/config.toml").replace("api_key_env", "#");
        let url = config.lines().find(|line| line.starts_with("base_url")).unwrap();
        world.write(
            ".config/nexus/config.toml",
            &config.replace(url, &format!("base_url = 'http://127.0.0.1:{}'", closed_port())),
        );
        fails("x", "is the model's server running?");
    }
}

#[test]
fn only_a_whole_answer_is_a_success() {
    for api in ["openai", "anthropic"] {
        let world = World::new();
        let _model = Model::start(&world, api, "");
        for (word, cause) in [
            ("length", "assistant.max_tokens"),
            ("max_tokens", "assistant.max_tokens"),
            ("refusal", "refused to answer"),
            ("content_filter", "content filter"),
            ("model_context_window_exceeded", "context is full"),
            ("abort", "ended it with `abort`"),
        ] {
            let cut = world.nexus(&["ask", "ends", word]).exits(1);
            assert!(cut.out.starts_with("You said") && cut.err.contains(cause), "{api}: {cut:?}");
        }
        world.nexus(&["ask", "ends stop_sequence"]).exits(0);
    }

    let world = World::new();
    let _model = Model::start(&world, "openai", "");
    let gets = |body: &str| world.nexus(&["ask", &format!("raw 200 {body}")]);
    let chunk = |delta: Value, reason: &str| {
        format!("data: {}\n\n", json!({"choices": [{"delta": delta, "finish_reason": reason}]}))
    };
    let start = chunk(json!({"content": "one "}), "");
    assert_eq!(gets(&(start.clone() + &chunk(json!({"content": "two"}), "stop"))).exits(0).out, "one two\n");
    let thought = json!({"content": [{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "so"}]});
    assert_eq!(gets(&thought.to_string()).exits(0).out, "so\n");
    for (body, cause) in [
        (start.clone(), "broke off"),
        (start.clone() + "error: {\"message\": \"out of memory\"}\n\ndata: [DONE]\n\n", "out of memory"),
        (start + "data: {\"object\": \"error\", \"message\": \"engine died\"}\n\ndata: [DONE]\n\n", "engine died"),
        (chunk(json!({"refusal": "I cannot."}), "") + &chunk(json!({}), "stop"), "refused to answer"),
        (chunk(json!({"reasoning_content": "hm"}), "length"), "before it wrote any answer"),
    ] {
        let error = gets(&body).exits(1).err;
        assert!(error.contains(cause), "{body}: {error}");
    }
}

#[test]
fn an_error_keeps_its_cause_in_any_shape() {
    let world = World::new();
    let _model = Model::start(&world, "openai", "");
    for body in [
        r#"[{"error": {"code": 400, "message": "the cause"}}]"#,
        r#"{"object": "error", "message": "the cause"}"#,
        r#"{"error": "Bad Request", "message": "the cause"}"#,
        r#"{"error": "the cause"}"#,
        r#"{"detail": [{"msg": "the cause"}]}"#,
        "the cause",
    ] {
        let error = world.nexus(&["ask", &format!("raw 400 {body}")]).exits(1).err;
        assert!(error.ends_with("(HTTP 400: the cause)\n"), "{body}: {error}");
    }
    assert!(world.nexus(&["ask", "raw 502 <html>"]).exits(1).err.ends_with("(HTTP 502)\n"));
}

#[test]
fn the_limit_leaves_room_to_think_and_fits_the_model() {
    let world = World::new();
    let asked = |api, settings, question| {
        let model = Model::start(&world, api, settings);
        world.nexus(&["ask", question]).exits(0);
        model.request(question)
    };
    assert_eq!(asked("anthropic", "", "x")["max_tokens"], 32_000);
    assert_eq!(asked("anthropic", "", "old model")["max_tokens"], 4096);
    assert_eq!(asked("anthropic", "max_tokens = 50000", "x")["max_tokens"], 50_000);
    assert_eq!(asked("openai", "", "x")["max_tokens"], Value::Null);
    assert_eq!(asked("openai", "max_tokens = 900", "x")["max_tokens"], 900);
    assert_eq!(asked("openai", "max_tokens = 900", "reasoning model")["max_completion_tokens"], 900);

    let model = Model::start(&world, "anthropic", "max_tokens = 50000");
    assert!(world.nexus(&["ask", "old model"]).exits(1).err.contains("maximum allowed"));
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn a_network_proxy_is_used_or_its_failure_is_told() {
    let world = World::new();
    let model = Model::start(&world, "openai", "");
    let (http, socks) = (format!("http://127.0.0.1:{}", model.port), format!("socks5h://127.0.0.1:{}", model.port));
    let closed = format!("http://me:hidden@127.0.0.1:{}", closed_port());
    let ask = |variables: &[(&str, &str)]| {
        Ran::wait_for(world.command("nexus", &["ask", "x"]).envs(variables.iter().copied()).spawn().unwrap())
    };
    let tunnel = |variables: &[(&str, &str)]| {
        ask(variables).exits(0);
        model.request("x")["tunnel"].clone()
    };
    assert_eq!(tunnel(&[("all_proxy", &closed)]), "none");

    model.hide_behind_proxy(&world);
    assert_eq!(tunnel(&[("all_proxy", &socks), ("http_proxy", &http)]), "http");
    assert_eq!(tunnel(&[("all_proxy", &socks)]), "socks");
    for (address, cause) in [("ftp://gate", "http_proxy is not a proxy's URL"), (&closed, "the proxy in http_proxy")] {
        let error = ask(&[("http_proxy", address), ("all_proxy", &socks)]).exits(1).err;
        assert!(error.contains(cause) && !error.contains("hidden"), "{error}");
    }
    world.append(".config/nexus/config.toml", &format!("proxy = '{socks}'"));
    assert_eq!(tunnel(&[("http_proxy", &closed)]), "socks");
}
