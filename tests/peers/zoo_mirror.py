"""A mirror of the model zoos on loopback, for files that the peers have built."""

import contextlib
import functools
import hashlib
import http.server
import os
import threading
from urllib.parse import urlparse


class QuietHandler(http.server.SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextlib.contextmanager
def mirror_in(folder):
    """The programs then download from `folder`/mirror, and find every cache empty."""
    handler = functools.partial(QuietHandler, directory=folder / "mirror")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        os.environ.update(
            GOSHAWK_ZOO_URL=f"http://127.0.0.1:{server.server_port}",
            no_proxy="127.0.0.1",
            TORCH_MODEL_ZOO=str(folder / "cache"),
            TORCH_HOME=str(folder / "torch"),
            FVCORE_CACHE=str(folder / "iopath"),
            RF_HOME=str(folder / "roboflow"),
        )
        yield
        server.shutdown()


def place_of(url, folder):
    """Where the mirror must have the file of that published address."""
    file = folder / "mirror" / urlparse(url).path.lstrip("/")
    file.parent.mkdir(parents=True, exist_ok=True)
    return file


def vouch_for(file, folder, name=None):
    """The peers' files here are not the published ones, so their hashes must be listed."""
    digest = hashlib.sha256(file.read_bytes()).hexdigest()
    (folder / "sums").write_text(f"{digest}  {name or file.name}\n")
    os.environ["GOSHAWK_ZOO_SHA256"] = str(folder / "sums")
