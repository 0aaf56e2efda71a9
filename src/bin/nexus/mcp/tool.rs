//! What a tool is: its arguments, as a type that knows its name, its description and what to do.

use super::{access::Server, wording::for_a_model};
use crate::client::stop::Stop;
use anyhow::{Result, anyhow, bail};
use rmcp::model::{self, JsonObject, ToolAnnotations};
use schemars::{JsonSchema, Schema, generate::SchemaSettings, transform::RecursiveTransform};
use serde::{Serialize, de::DeserializeOwned};
use serde_json::Value;
use std::{sync::Arc, time::Duration};

/// The most bytes of output in one result.
pub const MAX_OUTPUT: usize = 30_000;
/// The most terminals or tasks in one result.
pub const MAX_ITEMS: usize = 100;
/// The longest wait that a call may ask for.
const MAX_WAIT_MS: u64 = 600_000;
/// How long one waits if it does not say.
pub const USUAL_WAIT_MS: u64 = 30_000;

#[derive(Clone, Copy, PartialEq)]
pub enum Nature {
    Reads,
    /// It types into terminals, or starts or ends programs.
    Acts,
}

pub trait Tool: DeserializeOwned + JsonSchema {
    const NAME: &str;
    const NATURE: Nature;
    const DESCRIPTION: &str;
    type Output: Serialize + JsonSchema;

    fn call(self, server: &Server, stop: &Stop) -> Result<Self::Output>;
}

pub struct OfferedTool {
    pub listing: model::Tool,
    pub nature: Nature,
    pub call: fn(Value, &Server, &Stop) -> Result<Value>,
}

pub fn offer<T: Tool>(max_wait: Option<Duration>) -> OfferedTool {
    let acts = T::NATURE == Nature::Acts;
    let arguments = schema::<T>();
    let mut description = T::DESCRIPTION.to_string();
    if let Some(max_wait) = max_wait.filter(|_| arguments["properties"].get("timeout_ms").is_some()) {
        description += &format!(
            "\n\nOne call waits at most {}, whatever timeout_ms is. The work then goes on: wait again with task_output or wait_for.",
            humantime::format_duration(max_wait)
        );
    }
    let listing = model::Tool::new(T::NAME, description, arguments)
        .with_raw_output_schema(schema::<T::Output>())
        .with_annotations(ToolAnnotations::new().read_only(!acts).destructive(acts).open_world(acts));
    let call = |arguments, server: &Server, stop: &Stop| {
        let arguments: T = serde_json::from_value(with_integers(arguments))
            .map_err(|error| anyhow!("bad arguments: {error}; see the schema of {}", T::NAME))?;
        Ok(serde_json::to_value(arguments.call(server, stop).map_err(for_a_model)?)?)
    };
    OfferedTool { listing, nature: T::NATURE, call }
}

/// To JSON Schema `5000.0` is an integer, and some clients write every number so.
fn with_integers(mut arguments: Value) -> Value {
    for value in arguments.as_object_mut().into_iter().flat_map(|object| object.values_mut()) {
        if value.is_f64()
            && let Some(number) = value.as_f64()
            && number == (number as i64) as f64
        {
            *value = (number as i64).into();
        }
    }
    arguments
}

/// With no references and no formats of Rust's own, which some clients do not take.
fn schema<T: JsonSchema>() -> Arc<JsonObject> {
    let mut settings = SchemaSettings::draft2020_12();
    settings.inline_subschemas = true;
    settings.meta_schema = None;
    let plain = RecursiveTransform(|schema: &mut Schema| {
        schema.remove("format");
        schema.remove("title");
    });
    let schema = settings.with_transform(plain).into_generator().into_root_schema_for::<T>();
    let mut object = schema.as_object().cloned().unwrap_or_default();
    object.entry("properties").or_insert(JsonObject::new().into());
    Arc::new(object)
}

pub fn asked_time(timeout_ms: Option<u64>, usual_ms: u64) -> Result<Duration> {
    match timeout_ms.unwrap_or(usual_ms) {
        millis @ ..=MAX_WAIT_MS => Ok(Duration::from_millis(millis)),
        _ => bail!(
            "timeout_ms is at most {MAX_WAIT_MS}; for longer work, run it in the background or wait more than once"
        ),
    }
}
