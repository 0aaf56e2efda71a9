//! The assistant's chat, on the rendered screen of each shell.

use crate::support::{model::KEY, *};
use nix::sys::signal::Signal;
use serde_json::json;

const NO_GAP: &str = "intercept_gap_ms = 0";

#[track_caller]
fn open_chat(world: &World, term: &Term) {
    world.ready_now("t");
    term.types(":");
    until_equal(|| term.cursor_line(), "❯ ");
    world.until("t", json!({"ready": false}));
}

#[track_caller]
fn leave(world: &World, term: &Term) {
    term.types("\x1b");
    world.ready("t");
}

#[test]
fn a_conversation_at_the_prompt() {
    for_each_shell(|shell| {
        let world = World::new();
        let model = Model::start(
            &world,
            if shell == "zsh" { "anthropic" } else { "openai" },
            &format!("{NO_GAP}\napi_key_env = 'THE_KEY'"),
        );
        world.append(&World::rc_file(shell), &format!("export THE_KEY={KEY}\n"));
        let term = world.open("t", shell);
        let prompt = world.explain("t")["cursor_line"].as_str().unwrap().to_string();
        open_chat(&world, &term);
        term.shows("── ask tiny");
        assert!(world.send(&["--all", "--force", "touch no"]).exits(1).out.contains("chat is open"));

        term.types("日本x語\x1b[D\x7f\x01why \r");
        term.shows("❯ why 日本語\nYou said «why 日本語»");
        until_equal(|| term.cursor_line(), "❯ ");
        term.types("hold\r");
        term.shows("first piece,");
        world.write("go", "");
        term.shows("first piece, second piece");
        let earlier = model.request("hold")["messages"].to_string();
        assert!(earlier.contains("\"why 日本語\"") && earlier.contains("You said «why 日本語»"), "{earlier}");
        for (line, shown) in [
            ("/se\t\r", "* t "),
            ("/debug t\t\r", "{context}"),
            ("escapes > answer.txt\r", "safe text\nsaved in answer.txt"),
            ("again > answer.txt\r", "answer.txt exists"),
            ("429\r", "rate-limited"),
        ] {
            until_equal(|| term.cursor_line(), "❯ ");
            term.types(line);
            term.shows(shown);
        }
        until_equal(|| term.cursor_line(), "❯ ");
        leave(&world, &term);
        until_equal(|| term.cursor_line(), prompt);
        assert!(world.read("answer.txt") == "safe text\n" && memchr::memmem::find(&term.bytes(), b"]52;").is_none());
        assert_eq!(world.send(&["--to", "t", "--wait", "echo one\necho two"]).exits(0).out, "one\ntwo\n");
        assert_eq!(world.nexus(&["history", "--json"]).json().as_array().unwrap().len(), 1);
    });
}

#[test]
fn esc_leaves_the_prompt_as_it_was() {
    for_each_shell(|shell| {
        let world = World::new();
        let _model = Model::start(&world, "openai", NO_GAP);
        let two_rows = match shell {
            "bash" => r"PS1='\[\e[32m\]上 row\[\e[0m\]\n$ '",
            "zsh" => "PS1=$'%F{green}上 row%f\\n$ ' RPROMPT=right",
            _ => "function fish_prompt; set_color green; echo 上 row; set_color normal; echo '$ '; end",
        };
        world.append(&World::rc_file(shell), two_rows);
        let term = world.open("t", shell);
        world.send(&["--to", "t", "--wait", "echo earlier"]).exits(0);
        // zsh asks for bracketed paste only after it has drawn the prompt.
        until_equal(
            || {
                term.screen().matches("上 row").count() == 2
                    && term.cursor_line() == "$ "
                    && (shell != "zsh" || term.screen().ends_with("right"))
                    && term.brackets_pastes()
            },
            true,
        );
        let before = term.picture();
        for typed in [String::new(), "日本語 and more ".repeat(15)] {
            open_chat(&world, &term);
            term.types(&format!("{typed}end"));
            term.shows("end");
            leave(&world, &term);
            until_equal(|| term.picture(), before.clone());
        }
        open_chat(&world, &term);
        term.types("hold\r");
        term.shows("first piece");
        leave(&world, &term);
        until_equal(|| term.cursor_line(), "$ ");
        term.shows("first piece, \n上 row");
        term.has_working_shell();
    });
}

#[test]
fn the_prefix_is_an_ordinary_key_everywhere_else() {
    for_each_shell(|shell| {
        let world = World::new();
        let passes = |term: &Term, keys: &[&str], line: &str| {
            for (count, key) in keys.iter().enumerate() {
                let before = term.byte_count();
                term.types(key);
                until(&format!("key {count} is echoed"), || {
                    (term.byte_count() > before).then_some(()).ok_or(String::new())
                });
            }
            until(&format!("the line ends in {line}"), || {
                Some(term.cursor_line()).filter(|it| !it.ends_with(line)).map_or(Ok(()), Err)
            });
            assert!(!term.screen().contains('❯'));
        };
        passes(&world.open("unconfigured", shell), &[":"], " :");

        Model::start(&world, "openai", "intercept_gap_ms = 1000000");
        let hasty = world.open("hasty", shell);
        hasty.has_working_shell();
        world.until("hasty", json!({"ready": true, "last_exit": 0}));
        passes(&hasty, &[":"], " :");

        let model = Model::start(&world, "openai", NO_GAP);
        passes(&world.open("mid-line", shell), &["a", ":"], " a:");
        passes(&world.open("pasted", shell), &["\x1b[200~:\x1b[201~"], " :");
        passes(&world.open("burst", shell), &[":wq"], " :wq");
        for (name, command, state) in [
            ("vim", "vim -u NONE", json!({"program": "vim"})),
            ("repl", "fake prompt 'x> '", json!({"kind": "repl", "ready": true})),
        ] {
            let term = world.open(name, shell);
            world.send(&["--to", name, command]).exits(0);
            world.until(name, state);
            passes(&term, &[":"], ":");
        }
        let alternate = world.open("alternate", shell);
        world.send(&["--to", "alternate", "--wait", r"printf '\033[?1049h'"]).exits(0);
        passes(&alternate, &[":"], " :");
        assert!(model.requests().is_empty());
    });
}

#[test]
fn no_key_reaches_the_shell_while_a_job_prints_and_a_killed_chat_gives_the_shell_back() {
    for_each_shell(|shell| {
        let world = World::new();
        let _model = Model::start(&world, "openai", NO_GAP);
        let term = world.open("t", shell);
        let job = "sh -c 'until [ -e start ]; do sleep 0.02; done; seq 100000; echo job-$((6 * 7)); touch printed; exec sleep 1000' &";
        world.send(&["--to", "t", "--wait", job]).exits(0);
        open_chat(&world, &term);
        world.write("start", "");
        term.types("touch leaked\r");
        term.shows("You said «touch leaked»");
        until_equal(|| world.path("printed").exists(), true);
        assert!(!term.screen().contains("job-42"));
        until_equal(|| term.cursor_line(), "❯ ");
        term.types("\x1b");
        term.shows("100000\njob-42");
        term.types("\r");

        until_equal(|| term.cursor_line().is_empty(), false);
        open_chat(&world, &term);
        let chat = world.run("pgrep", &["-P", &world.state("t")["pid"].to_string(), "-x", "nexus"]).exits(0).json();
        signal(&chat, Signal::SIGKILL);
        term.shows("this is your shell again");
        term.has_working_shell();
        assert!(!world.path("leaked").exists());
        world.send(&["--to", "t", "--queue", "--wait", "kill %1"]);
    });
}

#[test]
fn the_chat_has_the_network_proxy_and_path_that_the_start_up_files_export() {
    for_each_shell(|shell| {
        let world = World::new();
        let model = Model::start(&world, "openai", &format!("{NO_GAP}\napi_key_command = 'print-key $THE_KEY'"));
        model.hide_behind_proxy(&world);
        world.write("bin/none", "");
        std::os::unix::fs::symlink("/bin/echo", world.path("bin/print-key")).unwrap();
        let exports = format!("PATH=\"$HOME/bin:$PATH\" THE_KEY={KEY} http_proxy=127.0.0.1:{}", model.port);
        world.append(&World::rc_file(shell), &format!("echo a greeting\nexport {exports}\n"));
        world.add_init_line(shell);
        let term = world.open("t", shell);
        open_chat(&world, &term);
        term.types("why\r");
        term.shows("You said «why»");
        assert_eq!(model.request("why")["tunnel"], "http");
    });
}

#[test]
fn a_login_shells_proxy_counts_and_an_unknown_one_stops_the_question() {
    let world = World::new();
    let model = Model::start(&world, "openai", NO_GAP);
    model.hide_behind_proxy(&world);
    world.write(".bash_profile", &format!("export http_proxy=127.0.0.1:{}\n", model.port));
    let term = Term::spawn(world.command(NEXUS_SHELL, &["--name", "t", "-l"]));
    world.ready("t");
    open_chat(&world, &term);
    term.types("why\r");
    term.shows("You said «why»");
    until_equal(|| term.cursor_line(), "❯ ");
    leave(&world, &term);

    world.write(".bash_profile", "[ -t 0 ] || exit\n");
    open_chat(&world, &term);
    term.types("again\r");
    term.shows("set assistant.proxy");
    assert_eq!(model.requests().len(), 1);
}

#[test]
fn an_answer_wraps_between_words_and_is_saved_as_it_came() {
    let world = World::new();
    let _model = Model::start(&world, "openai", NO_GAP);
    let term = world.open("t", "bash");
    open_chat(&world, &term);
    let question = format!("{} straddling", "x".repeat(85));
    term.types(&format!("{question} > saved\r"));
    term.shows("saved in saved");
    // The screen's text joins the rows of a wrapped line, and a row has 100 cells.
    term.shows(&format!("{:100}straddling»", format!("You said «{}", "x".repeat(85))));
    assert_eq!(world.read("saved"), format!("You said «{question}»\n"));
}

#[test]
fn questions_entered_during_an_answer_are_asked_in_turn() {
    let world = World::new();
    let model = Model::start(&world, "openai", NO_GAP);
    let term = world.open("t", "bash");
    open_chat(&world, &term);
    term.types("hold\r");
    term.shows("first piece,");
    term.types("dropped\r\x03");
    until_equal(|| term.cursor_line(), "❯ ");

    term.types("hold\r");
    until_equal(|| term.screen().matches("first piece,").count(), 2);
    assert!(term.brackets_pastes());
    term.types("oops\x15one\r\r\x1b[200~two\nlines\x1b[201~\rthr");
    world.write("go", "");
    term.shows("second piece\n\n❯ one\nYou said «one»\n\n❯ two lines\nYou said «two lines»");
    until_equal(|| term.cursor_line(), "❯ thr");
    assert_eq!(model.requests().len(), 4);
}
