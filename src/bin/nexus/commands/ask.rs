//! `nexus ask`.

use super::{
    exit::{Exit, Usage},
    print,
};
use crate::assistant::{Thread, read_piped};
use anyhow::{Context, Result};
use std::{
    io::{self, IsTerminal},
    ops::ControlFlow,
};

/// Ask the configured model, with your terminals' recent commands as context
///
/// Piped input is added to the question. `nexus ask "/debug context"` prints what would be sent, and sends nothing.
#[derive(clap::Args)]
pub struct Args {
    #[arg(required = true, trailing_var_arg = true)]
    question: Vec<String>,
}

pub fn run(args: &Args) -> Result<Exit> {
    let question = args.question.join(" ");
    if question.trim().is_empty() {
        return Err(Usage::error("the question is empty; give it in quotes"));
    }
    let mut thread = Thread::new(false)?;
    let input = if io::stdin().is_terminal() {
        String::new()
    } else {
        read_piped(io::stdin()).context("cannot read standard input")?
    };
    let mut line_is_open = false;
    let result = thread.answer(&question, &input, &mut |text| {
        print::piece(text);
        if !text.is_empty() {
            line_is_open = !text.ends_with('\n');
        }
        ControlFlow::Continue(())
    });
    if line_is_open {
        print::piece("\n");
    }
    result.map(|()| Exit::Done)
}
