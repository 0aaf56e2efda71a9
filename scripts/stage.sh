# shellcheck shell=bash
# What scripts/picture and scripts/animation share: a virtual display, a throw-away home, and a small project in it.
# Needs Debian's xvfb, xauth, lxterminal, imagemagick, and fonts-jetbrains-mono, -symbola and -noto-color-emoji.

# shellcheck disable=SC2034 # For the script that sources this.
docs=$(cd "$(dirname "$0")/.." && pwd)/docs
[[ -n ${AGENT_RIG_BIN-} && -x ${1-}/nexus ]] || { sed -n '3s/^# //p' "$0" >&2; exit 2; }
if [[ -z ${STAGE_INSIDE-} ]]; then
  STAGE_INSIDE=yes exec unshare --mount xvfb-run --auto-servernum --server-args '-screen 0 2400x1500x24' "$0" "$@"
fi

# The agents show their folders, so those get short names, on a disk that only this script can see.
work=/srv
mount -t tmpfs none $work
PATH=$AGENT_RIG_BIN:$(cd "$1" && pwd):$PATH
export HOME=$work XDG_CONFIG_HOME=$work/.config NEXUS_RUNTIME_DIR=$work/run NEXUS_STATE_DIR=$work/state TMUX_TMPDIR=$work
export SHELL=/bin/bash LANG=C.UTF-8 COLORTERM=truecolor NO_AT_BRIDGE=1
unset TMUX XDG_DATA_HOME
cd $work || exit
trap 'nexus close --all --force >/dev/null 2>&1 || true; tmux kill-server || true' EXIT
printf '%s\n' "PS1='\[\e[34m\]\w\[\e[0m\] \$ '" > .bashrc

background='#181825'
colours=(1e1e2e f38ba8 a6e3a1 f9e2af 89b4fa f5c2e7 94e2d5 bac2de 585b70 f38ba8 a6e3a1 f9e2af 89b4fa f5c2e7 94e2d5 cdd6f4)
mkdir -p .config/lxterminal .config/nexus
{
  printf '%s\n' '[general]' 'fontname=JetBrains Mono 13' "bgcolor=$background" 'fgcolor=#cdd6f4' color_preset=Custom
  printf '%s\n' hidemenubar=true hidescrollbar=true hideclosebutton=true
  for index in "${!colours[@]}"; do echo "palette_color_$index=#${colours[index]}"; done
} > .config/lxterminal/lxterminal.conf
printf '%s\n' '[worktree]' "folder = '~/trees'" > .config/nexus/config.toml
cat > tmux.conf <<'END'
set -g default-terminal tmux-256color
set -as terminal-features ,*:RGB
set -g focus-events on
set -g default-command bash
set -g status off
END

# The model is scripted, and asks every agent to run the codemod. What that does depends on the branch.
git init --quiet --initial-branch main api
cd api || exit
cat > server.py <<'END'
from http import HTTPStatus

from routes import find_handler


def handle(request):
    handler = find_handler(request.path)
    if handler is None:
        return HTTPStatus.NOT_FOUND
    return handler(request)
END
cat > codemod <<'END'
#!/bin/sh
sed -i 's/^from routes/from limits import allows\n&/' server.py
sed -i 's/^def handle.*/&\n    if not allows(request.client):\n        return HTTPStatus.TOO_MANY_REQUESTS/' server.py
case $(git branch --show-current) in
codex*)
  printf '%s\n' 'from collections import Counter' '' 'seen = Counter()' '' '' 'def allows(client):' \
    '    seen[client] += 1' '    return seen[client] <= 100' ;;
*)
  printf '%s\n' 'import time' '' 'calls = {}' '' '' 'def allows(client, limit=100, window=60):' \
    '    now = time.monotonic()' '    recent = [t for t in calls.get(client, []) if now - t < window]' \
    '    calls[client] = [*recent, now]' '    return len(recent) < limit'
  sed -i 's/ is None:/ is None or handler.disabled:/' server.py ;;
esac > limits.py
END
chmod +x codemod
echo 'Limit each client to 100 requests a minute. [script work]' > task.md
echo '[tool ./codemod rate-limit] [say Each client now gets 100 requests a minute.]' > "$AGENT_RIG_SCRIPTS/work"
git add .
git -c user.name=nexus -c user.email=nexus commit --quiet --message 'Serve requests'

# Shows a tmux session of this many columns and rows, whose first pane runs the command.
open_window() {
  tmux -u -f $work/tmux.conf new-session -d -x "$1" -y "$2" "$3"
  lxterminal --no-remote --geometry="$1x$2" --command 'tmux -u attach' &
  until [[ -n $(tmux list-clients) ]]; do sleep 0.2; done
}

# Waits until a pane shows this text.
await() {
  for _ in {1..600}; do
    tmux capture-pane -p -t "$1" | grep --quiet --fixed-strings -- "$2" && return
    sleep 0.2
  done
  echo "pane $1 does not show '$2':" >&2
  tmux capture-pane -p -t "$1" >&2
  exit 1
}

# Saves the window to this file, with a margin.
photograph() {
  import -window root $work/screen.png
  convert $work/screen.png -trim +repage -shave 2x2 -bordercolor "$background" -border 14 -strip "$1"
}
