#!/bin/sh
# Installs Shannon from this clone into an environment of its own, and wires it into Claude Code.
set -eu

usage="Usage: ./install.sh [--no-model] [--no-hooks]
  --no-model   do not download the embedding model; recall is then by words only
  --no-hooks   leave Claude Code's settings alone, to use the plugin or only the harness"
model=yes hooks=yes
for argument; do
  case $argument in
    --no-model) model=no ;;
    --no-hooks) hooks=no ;;
    -h | --help) echo "$usage"; exit 0 ;;
    *) echo "$usage" >&2; exit 2 ;;
  esac
done

fail() { echo "install.sh: $*" >&2; exit 1; }

source_dir=$(CDPATH='' cd -- "$(dirname -- "$0")" && pwd)
environment=$HOME/.local/lib/shannon
shannon=$environment/bin/shannon
link=$HOME/.local/bin/shannon

if ! "$environment/bin/python" -m pip --version >/dev/null 2>&1; then
  python=$(sh "$source_dir/scripts/find-python")
  "$python" -m venv "$environment" ||
    fail "could not make $environment. On Debian and Ubuntu, install python3-venv first."
fi
echo "Installing Shannon and its dependencies into $environment ..."
"$environment/bin/python" -m pip install --quiet --disable-pip-version-check "$source_dir" ||
  fail "pip failed; its message is above. Claude Code's settings were not changed."
"$shannon" daemon stop >/dev/null

mkdir -p "$(dirname "$link")"
if [ ! -e "$link" ] && [ ! -L "$link" ]; then
  ln -s "$shannon" "$link"
elif [ "$(readlink "$link")" != "$shannon" ]; then
  echo "warning: $link is another program's, and is left alone. Shannon is at $shannon."
fi
case :$PATH: in
  *":$(dirname "$link"):"*) ;;
  *) echo "warning: add $(dirname "$link") to your PATH, so that you and the agent can run shannon." ;;
esac

[ "$hooks" = no ] || "$shannon" install
echo
if [ "$model" = yes ]; then
  "$shannon" model fetch --ask || echo "Recall is by words only until \`shannon model fetch\` succeeds."
else
  "$shannon" config set recall.download false
fi
echo
exec "$shannon" doctor
