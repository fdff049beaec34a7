#!/usr/bin/env bash
# Installs the real clients that measure.py drives into the given folder.
# It needs micromamba and npm on the PATH. The versions that it finds are recorded with the results.
set -euo pipefail
mkdir -p "$1" && cd "$1"

if [ ! -d python ]; then
  python3 -m venv python
  python/bin/pip install -q openai anthropic langchain-openai 'pydantic-ai-slim[openai]' openai-agents
fi
# opencode downloads ripgrep unless it is on the PATH.
[ -d node ] || micromamba create -y -q -p "$PWD/node" -c conda-forge nodejs=22 ripgrep
if [ ! -d node_modules ]; then
  echo '{"private": true, "type": "module"}' > package.json
  PATH="$PWD/node/bin:$PATH" npm install --ignore-scripts --no-audit --no-fund \
    openai ai zod @ai-sdk/openai-compatible @ai-sdk/openai @ai-sdk/anthropic @openai/codex opencode-ai @opencode-ai/plugin
fi
