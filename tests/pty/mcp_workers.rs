//! Many agents over MCP, and `nexus skill`.
