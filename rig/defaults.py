"""The settings and variables with which each CLI starts at its input box, talking to the scripted model."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

KEY = "fake-key-for-the-mock"


@dataclass(frozen=True)
class Launch:
    home: Path
    cache: Path
    """It outlives the launch, for what a CLI would otherwise unpack or compile at every start."""
    cwd: str
    url: str
    trusted: bool


@dataclass(frozen=True)
class Defaults:
    settings: dict[str, Any]
    """The value of each settings file, by its path from HOME."""
    env: dict[str, str]


def claude(launch: Launch) -> Defaults:
    return Defaults(
        settings={
            ".claude.json": {
                "hasCompletedOnboarding": True,
                "theme": "dark",
                "hasSeenAutoDefaultNudge": True,
                "customApiKeyResponses": {"approved": [KEY[-20:]]},
                "projects": {launch.cwd: {"hasTrustDialogAccepted": launch.trusted}},
            },
            ".claude/settings.json": {"permissions": {"defaultMode": "default"}},
        },
        env={
            "ANTHROPIC_BASE_URL": launch.url,
            "ANTHROPIC_API_KEY": KEY,
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
            "CLAUDE_CODE_DISABLE_OFFICIAL_MARKETPLACE_AUTOINSTALL": "1",
            "CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "1",
        },
    )


def codex(launch: Launch) -> Defaults:
    config: dict[str, Any] = {
        "model": "mock-main",
        "model_provider": "mock",
        "check_for_update_on_startup": False,
        "analytics": {"enabled": False},
        "feedback": {"enabled": False},
        "features": {
            "daemon_updates": False,
            # The daemon is on for normal users, but copies 400 MB into every fresh HOME.
            "daemon_auto_start": os.environ.get("AGENT_RIG_CODEX_DAEMON") == "true",
        },
        "model_providers": {
            "mock": {"name": "mock", "base_url": f"{launch.url}/v1", "env_key": "MOCK_API_KEY", "wire_api": "responses"}
        },
    }
    if launch.trusted:
        config["projects"] = {launch.cwd: {"trust_level": "trusted"}}
    return Defaults(settings={".codex/config.toml": config}, env={"MOCK_API_KEY": KEY})


def gemini(launch: Launch) -> Defaults:
    settings: dict[str, Any] = {
        ".gemini/settings.json": {
            "security": {"auth": {"selectedType": "gemini-api-key"}, "folderTrust": {"enabled": True}},
            "model": {"name": "gemini-2.5-pro"},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
    }
    if launch.trusted:
        settings[".gemini/trustedFolders.json"] = {launch.cwd: "TRUST_FOLDER"}
    return Defaults(settings, env={"GOOGLE_GEMINI_BASE_URL": launch.url, "GEMINI_API_KEY": KEY})


def opencode(launch: Launch) -> Defaults:
    provider = {
        "npm": "@ai-sdk/openai-compatible",
        "options": {"baseURL": f"{launch.url}/v1", "apiKey": KEY},
        "models": {"mock-main": {}, "mock-other": {}},
    }
    return Defaults(
        settings={
            ".config/opencode/opencode.json": {
                "model": "mock/mock-main",
                "autoupdate": False,
                "share": "disabled",
                "permission": {"bash": "ask", "edit": "ask"},
                "enabled_providers": ["mock"],
                "provider": {"mock": provider},
            }
        },
        env={
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
            "OPENCODE_DISABLE_DEFAULT_PLUGINS": "1",
            "npm_config_offline": "true",
        },
    )


def aider(launch: Launch) -> Defaults:
    metadata = {"max_input_tokens": 200_000, "litellm_provider": "openai", "mode": "chat"}
    return Defaults(
        settings={
            ".aider.conf.yml": {
                "model": "openai/mock-main",
                "weak-model": "openai/mock-side",
                # aider has no trust dialog. Its nearest first-run question is whether to create a git repository.
                "git": not launch.trusted,
                "analytics-disable": True,
                "check-update": False,
                "show-release-notes": False,
                "show-model-warnings": False,
                "detect-urls": False,
                "chat-history-file": str(launch.home / "chat.md"),
                "input-history-file": str(launch.home / "input.txt"),
            },
            ".aider.model.metadata.json": {"openai/mock-main": metadata, "openai/mock-side": metadata},
            # "reminder: sys" keeps aider's own instructions out of the user's message.
            ".aider.model.settings.yml": [{"name": "openai/mock-main", "edit_format": "diff", "reminder": "sys"}],
        },
        env={"OPENAI_API_BASE": f"{launch.url}/v1", "OPENAI_API_KEY": KEY, "LITELLM_LOCAL_MODEL_COST_MAP": "True"},
    )


def qwen(launch: Launch) -> Defaults:
    settings: dict[str, Any] = {
        ".qwen/settings.json": {
            "security": {"auth": {"selectedType": "openai"}, "folderTrust": {"enabled": True}},
            "model": {"name": "mock-main"},
            "tools": {"approvalMode": "default", "useRipgrep": False},
            "memory": {"enableManagedAutoMemory": False, "enableManagedAutoDream": False, "enableAutoSkill": False},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False},
        }
    }
    if launch.trusted:
        settings[".qwen/trustedFolders.json"] = {launch.cwd: "TRUST_FOLDER"}
    env = {"OPENAI_BASE_URL": f"{launch.url}/v1", "OPENAI_API_KEY": KEY, "OPENAI_MODEL": "mock-main"}
    return Defaults(settings, env | {"NODE_COMPILE_CACHE": str(launch.cache)})


def crush(launch: Launch) -> Defaults:
    models = [
        {"id": name, "name": name, "context_window": 200_000, "default_max_tokens": 4000}
        for name in ("mock-main", "mock-side")
    ]
    provider = {"type": "openai-compat", "base_url": f"{launch.url}/v1", "api_key": KEY, "models": models}
    config = {
        "options": {
            "disable_metrics": True,
            "disable_provider_auto_update": True,
            "disable_default_providers": True,
            # By default this is in the working directory, which several launches may share.
            "data_directory": str(launch.home / "data"),
        },
        "providers": {"mock": provider},
        "models": {
            "large": {"model": "mock-main", "provider": "mock"},
            "small": {"model": "mock-side", "provider": "mock"},
        },
    }
    settings: dict[str, Any] = {".config/crush/crush.json": config}
    # Crush has no trust dialog. Its nearest first-run question is whether to initialise the project.
    if launch.trusted:
        settings["data/init"] = ""
    return Defaults(settings, env={})


def copilot(launch: Launch) -> Defaults:
    return Defaults(
        settings={".copilot/config.json": {"trustedFolders": [launch.cwd] if launch.trusted else []}},
        env={
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_BASE_URL": f"{launch.url}/v1",
            "COPILOT_MODEL": "mock-main",
            "COPILOT_PROVIDER_MAX_PROMPT_TOKENS": "200000",
            "COPILOT_PROVIDER_MAX_OUTPUT_TOKENS": "4000",
            "COPILOT_PKG_CACHE_HOME": str(launch.cache),
        },
    )


# pi asks before a tool only if an extension tells it to.
PI_PERMISSION_EXTENSION = """
export default (pi) => pi.on("tool_call", async (call, context) => {
  if (call.toolName === "bash" && !(await context.ui.confirm("Run this command?", call.input.command))) {
    return { block: true, reason: "Denied" };
  }
});
"""


def pi(launch: Launch) -> Defaults:
    models = [{"id": "mock-main"}, {"id": "mock-other"}]
    provider = {"baseUrl": f"{launch.url}/v1", "api": "openai-completions", "apiKey": KEY, "models": models}
    return Defaults(
        settings={
            ".pi/agent/settings.json": {
                "defaultProvider": "mock",
                "defaultModel": "mock-main",
                # It takes every scripted failure for one that may pass, and would wait 14 s in all.
                "retry": {"baseDelayMs": 500},
            },
            ".pi/agent/models.json": {"providers": {"mock": provider}},
            ".pi/agent/extensions/permission.js": PI_PERMISSION_EXTENSION,
        },
        env={"PI_OFFLINE": "1", "NODE_COMPILE_CACHE": str(launch.cache)},
    )


def cline(launch: Launch) -> Defaults:
    name = "openai-compatible"
    provider = {
        "settings": {"provider": name, "apiKey": KEY, "model": "mock-main", "baseUrl": f"{launch.url}/v1"},
        "updatedAt": "2026-01-01T00:00:00.000Z",
        "tokenSource": "manual",
    }
    providers = {"version": 1, "lastUsedProvider": name, "providers": {name: provider}}
    return Defaults(
        settings={
            ".cline/data/settings/providers.json": providers,
            ".cline/data/settings/global-settings.json": {"toolAutoApprove": False, "telemetryOptOut": True},
        },
        env={
            "CLINE_NO_AUTO_UPDATE": "1",
            "CLINE_DISABLE_CLINE_PASS_NOTICE": "1",
            # Normal users get a daemon. It has a fixed port, and would outlive each launch.
            "CLINE_SESSION_BACKEND_MODE": "local",
        },
    )


BY_AGENT: dict[str, Callable[[Launch], Defaults]] = {
    "claude": claude,
    "codex": codex,
    "gemini": gemini,
    "opencode": opencode,
    "aider": aider,
    "qwen": qwen,
    "crush": crush,
    "copilot": copilot,
    "pi": pi,
    "cline": cline,
}
