//! Gemini CLI, opencode and aider as people configure them.
