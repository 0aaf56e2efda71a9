use super::{World, until};
use serde_json::{Value, json};
use std::{
    collections::HashMap,
    io::{BufRead, BufReader, Read, Write},
    net::{TcpListener, TcpStream},
    path::Path,
    sync::{Arc, Mutex},
    thread,
};

pub const KEY: &str = "open-sesame-0123";

/// A model's server on loopback that speaks both APIs, and is as strict about a request as they are.
///
/// The last message decides the answer. A number is that HTTP status; `hold` sends a first piece and the rest once the file
/// `go` exists; `echo slow` sends nothing until then; `ends WORD` gives that reason for its end; `raw STATUS BODY`
/// is the whole response; other words are in [`answer`].
///
/// Its port is also an HTTP and a SOCKS proxy, which leads to itself whatever is asked for.
pub struct Model {
    pub port: u16,
    requests: Arc<Mutex<Vec<Value>>>,
}

impl Model {
    /// Starts it, and configures the world to use it.
    pub fn start(world: &World, api: &str, settings: &str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let model = Self { port: listener.local_addr().unwrap().port(), requests: Arc::default() };
        let (requests, go) = (model.requests.clone(), world.path("go"));
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let (requests, go) = (requests.clone(), go.clone());
                thread::spawn(move || serve(&stream, &requests, &go));
            }
        });
        let key = if settings.contains("api_key") { String::new() } else { format!("api_key_command = 'echo {KEY}'") };
        let url = format!("http://127.0.0.1:{}/v1", model.port);
        world.write(
            ".config/nexus/config.toml",
            &format!("[assistant]\napi = '{api}'\nbase_url = '{url}'\nmodel = 'tiny'\n{key}\n{settings}"),
        );
        model
    }

    /// Configures a name for it that only a proxy can reach.
    pub fn hide_behind_proxy(&self, world: &World) {
        let config = world.read(".config/nexus/config.toml");
        world.write(".config/nexus/config.toml", &config.replacen("127.0.0.1", "model.invalid", 1));
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().unwrap().clone()
    }

    /// Waits for the request that ends with this message.
    #[track_caller]
    pub fn request(&self, last: &str) -> Value {
        until(&format!("the model is asked {last:?}"), || {
            self.requests()
                .into_iter()
                .rfind(|body| last_message(body) == last)
                .ok_or_else(|| format!("{:?}", self.requests()))
        })
    }
}

fn last_message(body: &Value) -> &str {
    body["messages"].as_array().and_then(|all| all.last()?["content"].as_str()).unwrap_or("")
}

fn answer(question: &str) -> Vec<String> {
    match question {
        "escapes" => vec!["safe \x1b]52;c;cHdu".into(), "ZWQ=\x07\x1b[2".into(), "Jtext".into()],
        "empty" => vec![],
        "hold" => vec!["first piece, ".into(), "second piece".into()],
        "echo long" => vec![format!("echo long{}", "-and-on".repeat(30))],
        "echo two" => vec!["echo two lines\ntouch ran\n".into()],
        "echo slow" => vec!["echo slow-late".into()],
        "echo bad" => vec!["echo bad\rtouch ran".into()],
        line if line.starts_with("echo ") => vec![line.into(), "-suggested".into()],
        other => vec!["You said ".into(), format!("«{other}»")],
    }
}

fn read_head(reader: &mut impl BufRead) -> Vec<String> {
    reader.lines().map_while(Result::ok).take_while(|line| !line.is_empty()).collect()
}

/// Plays a proxy's part if the client asks for one, and says which kind.
fn open_tunnel(reader: &mut BufReader<&TcpStream>) -> Option<&'static str> {
    let mut stream = *reader.get_ref();
    let first = *reader.fill_buf().ok()?.first()?;
    if first == b'C' {
        read_head(reader);
        stream.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
        return Some("http");
    }
    if first != 5 {
        return Some("none");
    }
    let mut take = |count: usize| {
        let mut bytes = vec![0; count];
        reader.read_exact(&mut bytes).ok().map(|()| bytes)
    };
    let methods = take(2)?[1];
    take(methods.into())?;
    stream.write_all(&[5, 0]).ok()?;
    let name_length = take(5)?[4];
    take(usize::from(name_length) + 2)?;
    stream.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0]).ok()?;
    Some("socks")
}

fn serve(mut stream: &TcpStream, requests: &Mutex<Vec<Value>>, go: &Path) -> Option<()> {
    let mut reader = BufReader::new(stream);
    let tunnel = open_tunnel(&mut reader)?;
    let head = read_head(&mut reader);
    let headers: HashMap<_, _> = head
        .iter()
        .filter_map(|line| line.split_once(": "))
        .map(|(name, value)| (name.to_lowercase(), value))
        .collect();
    let mut body = vec![0; headers.get("content-length")?.parse().ok()?];
    reader.read_exact(&mut body).ok()?;
    let mut body: Value = serde_json::from_slice(&body).ok()?;
    body["tunnel"] = tunnel.into();
    requests.lock().unwrap().push(body.clone());

    let (anthropic, question) = (head[0].starts_with("POST /v1/messages "), last_message(&body));
    let error = |kind: &str, message: &str| json!({"type": "error", "error": {"type": kind, "message": message}});
    let mut send = |text: &str| stream.write_all(text.as_bytes()).ok();
    if let Some(status) = refusal(&head[0], &headers, &body, anthropic).or(question.parse().ok()) {
        return send(&format!(
            "HTTP/1.1 {status} No\r\nretry-after: 7\r\nlocation: /elsewhere\r\nconnection: close\r\n\r\n{}",
            error("api_error", "it\n\x1b[2Jsays no")
        ));
    }
    if let Some((status, text)) = question.strip_prefix("raw ").and_then(|rest| rest.split_once(' ')) {
        return send(&format!("HTTP/1.1 {status} So\r\nconnection: close\r\n\r\n{text}"));
    }
    if let Some(message) = objection_to_limit(question, &body) {
        let error = error("invalid_request_error", message);
        return send(&format!("HTTP/1.1 400 No\r\nconnection: close\r\n\r\n{error}"));
    }
    let await_go = || {
        until("the model may go on", || {
            if go.exists() || !go.parent().unwrap().exists() { Ok(()) } else { Err(String::new()) }
        })
    };
    if question == "echo slow" {
        await_go();
    }
    send("HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\nconnection: close\r\n\r\n")?;
    let event = |data: Value| {
        format!(
            "{}data: {data}\r\n\r\n",
            if anthropic { format!("event: {}\r\n", data["type"].as_str().unwrap()) } else { String::new() }
        )
    };
    let chunk = |delta: Value, stop: Value| {
        event(
            json!({"object": "chat.completion.chunk", "choices": [{"index": 0, "delta": delta, "finish_reason": stop}]}),
        )
    };
    match question {
        "html" | "echo html" => return send("<html>Welcome to nginx</html>"),
        "whole" if anthropic => {
            return send(
                &json!({"content": [{"type": "text", "text": "at once"}], "stop_reason": "end_turn"}).to_string(),
            );
        }
        "whole" => {
            return send(&format!(
                "{:#}",
                json!({"choices": [{"message": {"content": "at once"}, "finish_reason": "stop"}]})
            ));
        }
        _ if anthropic => {
            send(&event(
                json!({"type": "message_start", "message": {"role": "assistant", "content": [], "stop_reason": null}}),
            ))?;
            send(&event(
                json!({"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}),
            ))?;
            send(&event(json!({"type": "ping"})))?
        }
        _ => send(&format!(": a comment\n\n{}", chunk(json!({"role": "assistant", "content": null}), Value::Null)))?,
    }
    for text in answer(question) {
        send(&match anthropic {
            true => {
                event(json!({"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": text}}))
            }
            false => chunk(json!({"content": text}), Value::Null),
        })?;
        match question {
            "hold" => await_go(),
            "break" => return None,
            "overload" => return send(&event(error("overloaded_error", "Overloaded"))),
            _ => {}
        }
    }
    let ending = question.strip_prefix("ends ");
    send(&match anthropic {
        true => {
            event(json!({"type": "message_delta", "delta": {"stop_reason": ending.unwrap_or("end_turn")}}))
                + &event(json!({"type": "message_stop"}))
        }
        false => chunk(json!({}), ending.unwrap_or("stop").into()) + "data: [DONE]\n\n",
    })
}

/// An `old model` has a low limit, and a `reasoning model` has another name for it.
fn objection_to_limit(question: &str, body: &Value) -> Option<&'static str> {
    match (question, body["max_tokens"].as_u64()?) {
        ("old model", 4097..) => {
            Some("max_tokens: too many > 4096, which is the maximum allowed number of output tokens")
        }
        ("reasoning model", _) => {
            Some("'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        }
        _ => None,
    }
}

fn refusal(line: &str, headers: &HashMap<String, &str>, body: &Value, anthropic: bool) -> Option<u16> {
    let header = |name: &str| headers.get(name).copied().unwrap_or("");
    let roles: Vec<_> = body["messages"].as_array().into_iter().flatten().map(|message| &message["role"]).collect();
    let alternate = |roles: &[&Value]| {
        roles.len() % 2 == 1 && roles.iter().zip(["user", "assistant"].iter().cycle()).all(|(role, due)| *role == due)
    };
    let (key, is_valid) = match anthropic {
        true => (
            header("x-api-key"),
            header("anthropic-version") == "2023-06-01" && body["max_tokens"].is_u64() && alternate(&roles),
        ),
        false if line.starts_with("POST /v1/chat/completions ") => (
            header("authorization").strip_prefix("Bearer ").unwrap_or(""),
            roles[0] == "system" && alternate(&roles[1..]),
        ),
        false => return Some(404),
    };
    let is_valid =
        is_valid && body["model"] == "tiny" && body["stream"] == true && header("content-type") == "application/json";
    (key != KEY).then_some(401).or((!is_valid).then_some(400))
}
