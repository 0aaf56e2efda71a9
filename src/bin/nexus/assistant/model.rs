//! Talking to the model's server.

use super::{
    api::{self, AnswerPiece, FinishReason, HttpRequest, ModelPrompt},
    exports::Exports,
    key,
    resolver::SystemResolver,
    route::NetworkProxy,
};
use crate::{
    config::Assistant,
    protocol::text::{printable, shorten},
};
use anyhow::{Result, anyhow, bail};
use std::{
    io::{self, BufRead, BufReader, Read},
    ops::ControlFlow,
    sync::OnceLock,
};
use ureq::{
    Agent, Body, Proxy,
    http::Uri,
    tls::{RootCerts, TlsConfig, TlsConfigBuilder},
    unversioned::transport::DefaultConnector,
};

/// Bounds a server that never stops. Most of a stream is the wrapping of each piece.
const MAX_RESPONSE: u64 = 16 << 20;
const MAX_ERROR: u64 = 64 << 10;

pub struct ModelServer {
    pub settings: Assistant,
    exports: Exports,
    key: OnceLock<Option<String>>,
}

impl ModelServer {
    pub fn new(settings: Assistant, exports: Exports) -> Self {
        Self { settings, exports, key: OnceLock::new() }
    }

    pub fn key(&self) -> Result<Option<&str>> {
        if self.key.get().is_none() {
            let _ = self.key.set(key::find(&self.settings, &self.exports)?);
        }
        Ok(self.key.get().and_then(Option::as_deref))
    }

    /// Hands over the answer as it comes, unfiltered. An error is one line.
    pub fn ask(&self, prompt: &ModelPrompt, take: &mut dyn FnMut(&str) -> ControlFlow<()>) -> Result<()> {
        let key = self.key()?;
        let one_line = |error: anyhow::Error| shorten(&printable(&super::mask::mask(&format!("{error:#}"), key)), 400);
        self.exchange(key, prompt, take).map_err(|error| anyhow!(one_line(error)))
    }

    fn exchange(
        &self,
        key: Option<&str>,
        prompt: &ModelPrompt,
        take: &mut dyn FnMut(&str) -> ControlFlow<()>,
    ) -> Result<()> {
        let body = self.post(api::request(&self.settings, key, prompt))?;
        self.read(BufReader::new(body.into_reader().take(MAX_RESPONSE)), take)
    }

    /// The body of a successful response.
    fn post(&self, mut request: HttpRequest) -> Result<Body> {
        let uri: Uri = request.url.parse().map_err(|_| anyhow!("assistant.base_url is not a valid URL"))?;
        let route = NetworkProxy::choose(&uri, self.settings.proxy.as_deref(), &self.exports)?;
        let agent = self.agent(route.as_ref().map(|route| route.proxy.clone()));
        let explain = |error| match &route {
            Some(NetworkProxy { source, .. }) if !matches!(error, ureq::Error::Timeout(_)) => {
                anyhow!("the connection to {} through the proxy in {source} failed: {error}", self.settings.base_url.0)
            }
            _ => self.explain(error),
        };
        loop {
            let mut post = agent.post(&uri).header("content-type", "application/json");
            for (name, value) in &request.headers {
                post = post.header(*name, value);
            }
            let (head, body) = post.send(request.body.to_string()).map_err(explain)?.into_parts();
            if head.status.is_success() {
                return Ok(body);
            }
            let mut bytes = Vec::new();
            let _ = body.into_reader().take(MAX_ERROR).read_to_end(&mut bytes);
            let said = api::error_words(&String::from_utf8_lossy(&bytes));
            let may_be_the_limit = head.status.is_client_error();
            if may_be_the_limit && said.as_ref().is_some_and(|said| request.adapt_limit(&self.settings, said)) {
                continue;
            }
            let retry_after = head.headers.get("retry-after").and_then(|value| value.to_str().ok());
            bail!(api::refusal(head.status.as_u16(), retry_after, said.as_deref()));
        }
    }

    /// Reads a stream of `data:` lines; or, if there is no such line, one JSON object.
    fn read(&self, body: impl BufRead, take: &mut dyn FnMut(&str) -> ControlFlow<()>) -> Result<()> {
        let mut received = Received::default();
        // The lines so far, until one shows that this is a stream.
        let mut whole = Some(Vec::new());
        for line in body.split(b'\n') {
            let line = line.map_err(|error| self.explain(error.into()))?;
            // llama.cpp gives an error a field of its own.
            if let Some(error) = line.strip_prefix(b"error:") {
                bail!("the model failed: {}", api::error_words(&String::from_utf8_lossy(error)).unwrap_or_default());
            }
            let Some(data) = line.strip_prefix(b"data:").map(<[u8]>::trim_ascii) else {
                if let Some(whole) = &mut whole {
                    whole.extend(&line);
                }
                continue;
            };
            whole = None;
            if data.is_empty() {
                continue;
            }
            let piece = parse_piece(data)?;
            received.add(&piece);
            if take(&piece.text).is_break() {
                return Ok(());
            }
            if let Some(cause) = piece.stop {
                return received.judge(cause);
            }
        }
        let Some(whole) = whole else { bail!("the answer broke off; ask again") };
        let piece = parse_piece(&whole)?;
        received.add(&piece);
        if take(&piece.text).is_break() {
            return Ok(());
        }
        match piece.stop {
            Some(cause) => received.judge(cause),
            None if received.has_text => received.judge(FinishReason::Finished),
            None => Err(nonsense()),
        }
    }

    /// A redirect is not followed, since the key and the context would go along.
    fn agent(&self, proxy: Option<Proxy>) -> Agent {
        let timeout = Some(self.settings.timeout);
        let config =
            Agent::config_builder().http_status_as_error(false).max_redirects(0).max_redirects_will_error(false);
        let config = config
            .timeout_resolve(timeout)
            .timeout_connect(timeout)
            .timeout_per_read(timeout)
            .timeout_per_write(timeout);
        let config = config.user_agent(concat!("nexus/", env!("CARGO_PKG_VERSION")));
        let config = config.tls_config(tls().root_certs(RootCerts::PlatformVerifier).build());
        Agent::with_parts(config.proxy(proxy).build(), DefaultConnector::default(), SystemResolver)
    }

    fn explain(&self, error: ureq::Error) -> anyhow::Error {
        let url = &self.settings.base_url.0;
        let timeout = humantime::format_duration(self.settings.timeout);
        match error {
            ureq::Error::Timeout(_) => anyhow!("the model was silent for {timeout}; assistant.timeout sets that"),
            ureq::Error::Io(error) if error.kind() == io::ErrorKind::ConnectionRefused => {
                anyhow!("nothing answers at {url}; is the model's server running?")
            }
            error => anyhow!("the connection to {url} failed: {error}"),
        }
    }
}

fn parse_piece(data: &[u8]) -> Result<AnswerPiece> {
    if data == b"[DONE]" {
        return Ok(AnswerPiece { stop: Some(FinishReason::Finished), ..AnswerPiece::default() });
    }
    let json = serde_json::from_slice(data).map_err(|_| nonsense())?;
    api::piece(&json).map_err(|said| anyhow!("the model failed: {said}"))
}

fn nonsense() -> anyhow::Error {
    anyhow!("the server's answer is not in the form of its API; check assistant.base_url and api")
}

/// What the pieces of an answer have held so far.
#[derive(Default)]
struct Received {
    has_text: bool,
    has_refusal: bool,
}

impl Received {
    fn add(&mut self, piece: &AnswerPiece) {
        self.has_text |= !piece.text.trim().is_empty();
        self.has_refusal |= piece.is_refusal;
    }

    /// Whether an answer that has ended is a good one.
    fn judge(&self, cause: FinishReason) -> Result<()> {
        let cause = if self.has_refusal { FinishReason::Refused } else { cause };
        match cause {
            FinishReason::Finished if self.has_text => Ok(()),
            FinishReason::Finished => bail!("the model's answer is empty"),
            FinishReason::TokenLimit if self.has_text => {
                bail!("the answer was cut off at the model's limit; assistant.max_tokens sets that")
            }
            FinishReason::TokenLimit => {
                bail!("the model reached its limit before it wrote any answer; assistant.max_tokens sets that")
            }
            FinishReason::ContextFull => {
                bail!("the answer was cut off, since the model's context is full; lower assistant.context_bytes")
            }
            FinishReason::Refused => bail!("the model refused to answer"),
            FinishReason::Filtered => bail!("the answer was cut off by the server's content filter"),
            FinishReason::Other(word) => bail!("the answer may be cut off: the server ended it with `{word}`"),
        }
    }
}

#[cfg(target_os = "macos")]
fn tls() -> TlsConfigBuilder {
    TlsConfig::builder().provider(ureq::tls::TlsProvider::NativeTls)
}

/// ring lacks post-quantum key exchange, but the other provider would add a large C build to every installation.
#[cfg(not(target_os = "macos"))]
#[allow(deprecated)]
fn tls() -> TlsConfigBuilder {
    TlsConfig::builder().unversioned_rustls_crypto_provider(rustls::crypto::ring::default_provider().into())
}
