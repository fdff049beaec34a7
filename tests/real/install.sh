#!/usr/bin/env bash
# Installs the real servers that test_servers.py starts into the given folder.
# It needs micromamba, npm and nginx on the PATH.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
mkdir -p "$1" && cd "$1"

[ -d llama ] || micromamba create -y -q -p "$PWD/llama" -c conda-forge 'llama.cpp=9222=cpu*'
[ -d ollama ] || micromamba create -y -q -p "$PWD/ollama" -c conda-forge 'ollama=0.24.0=cpu*'
if [ ! -f smol.gguf ]; then
  python3 -m venv hf && hf/bin/pip install -q huggingface_hub gguf
  hf/bin/python -c "from huggingface_hub import snapshot_download as get
get('HuggingFaceTB/SmolLM2-135M-Instruct', allow_patterns=['*.json', 'merges.txt', 'model.safetensors'], local_dir='model')"
  hf/bin/python "$here/to_gguf.py" model smol.gguf
fi
[ -d litellm ] || { python3 -m venv litellm && litellm/bin/pip install -q 'litellm[proxy]==1.108.22'; }
if [ ! -d portkey ]; then
  mkdir portkey && cd portkey
  # With a later @hono/node-server, every stream gives 500.
  echo '{"dependencies": {"@portkey-ai/gateway": "1.15.2"}, "overrides": {"@hono/node-server": "1.13.8"}}' > package.json
  npm install --ignore-scripts
fi
