"""Browser code shared by the app, the replay and the static site. See `docs/player.md`."""

import hashlib

from logreg.paths import FRONTEND_DIRECTORY, PLOTLY_SCRIPT_PATH

# The scripts that the server serves, by URL path under ASSET_URL_PREFIX.
SCRIPTS = {
    path.relative_to(FRONTEND_DIRECTORY).as_posix(): path for path in sorted(FRONTEND_DIRECTORY.rglob("*.js"))
} | {"plotly.js": PLOTLY_SCRIPT_PATH}

# The content hash lets browsers cache the scripts as immutable.
ASSET_URL_PREFIX = "player-" + hashlib.sha256(b"".join(path.read_bytes() for path in SCRIPTS.values())).hexdigest()[:10]
