"""A time-locked round with an organiser, on a test chain, and a relay for that chain on loopback."""

import io
import json
import subprocess
import threading
import zipfile
from contextlib import contextmanager
from datetime import UTC, datetime
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import foreseal
from foreseal.release.trust.ssh_keygen import make_signature
from foreseal.support import canonical
from foreseal.workflows.demo.chain import OwnChain
from helpers.releases import edit_json, make_open_release, sha256, toml
from helpers.rounds import restamp

REVEALS = datetime(2099, 1, 4, tzinfo=UTC)


def new_key(folder, name):
    """The key of that name, made when it is first asked for."""
    if not (folder / name).exists():
        folder.mkdir(parents=True, exist_ok=True)
        subprocess.run(
            ["ssh-keygen", "-q", "-t", "ed25519", "-N", "", "-f", folder / name], check=True
        )
    return folder / name


def public_line(key):
    return key.with_suffix(".pub").read_text().strip()


def zipped(files):
    data = io.BytesIO()
    with zipfile.ZipFile(data, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


class Setting:
    """A chain, keys, and the lines that make a round's table use them."""

    def __init__(self, folder, tsa, reveals=REVEALS):
        self.folder, self.tsa, self.chain = folder, tsa, OwnChain()
        self.organiser, self.info, self.beacon = (
            self.key("organiser"),
            folder / "chain.json",
            folder / "beacon.json",
        )
        self.info.write_bytes(canonical.document(self.chain.info))
        self.beacon.write_bytes(canonical.document(self.chain.beacon_at(reveals)))
        self.trust = {"trust": [tsa.root]}
        self.rules = toml(
            {
                "organiser": public_line(self.organiser),
                "reveals": reveals.isoformat(),
                "chain": str(self.info),
            }
        )

    def key(self, name):
        return new_key(self.folder / "keys", name)

    def open_release(self):
        """Sets `release`, with 2099H1 open, and a `forecast` for it."""
        self.release, self.forecast = (
            make_open_release(self.folder, self.rules),
            self.folder / "forecast.jsonl",
        )
        foreseal.run(self.release, "momentum", self.forecast, scope="round-2099H1")
        return self


class LockedRound:
    """One test's play on a Setting's release."""

    def __init__(self, setting, home):
        self.__dict__.update(vars(setting), key=setting.key, home=home)
        self.roster, self.inbox = home / "roster", home / "inbox"
        self.inbox.mkdir()

    def submit(self, team, name=None, key=None, **options):
        options = {"inbox": self.inbox, "chain": self.info, **self.tsa.use, **options}
        receipt, forecast = self.home / (name or team), options.pop("forecast", self.forecast)
        foreseal.submit(
            self.release, forecast, receipt, team=team, key=self.key(key or team), **options
        )
        return receipt

    def close(self, *receipts, output=None, **options):
        options = {
            "key": self.organiser,
            "inbox": None if receipts else self.inbox,
            **self.tsa.use,
            **options,
        }
        return foreseal.close(self.release, receipts, output or self.roster, **options)

    def reveal(self, **options):
        options = {"beacon": self.beacon, **self.trust, **options}
        return foreseal.reveal(self.release, self.roster, self.home / "opened", **options)

    def resolve(self, *rosters):
        foreseal.resolve(
            self.release,
            self.home / "resolved",
            sources=[self.folder / "inputs/papers.jsonl"],
            until="2099-07-01",
            version="2",
            rosters=rosters or [self.roster],
            key=self.organiser,
            **self.trust,
        )
        return self.home / "resolved"

    def judge(self, receipt, **options):
        options = {"release": self.release, "roster": self.roster, **self.trust, **options}
        return foreseal.verify_forecast(receipt, **options)

    def sign(self, file, key):
        """Sign and stamp a commitment or a roster again, as its owner could."""
        file.with_name(f"{file.name}.sig").write_bytes(
            make_signature(file.read_bytes(), self.key(key))[0]
        )
        restamp(file, self.tsa)

    def relock(self, receipt, lock):
        """Commit to another lock, as a dishonest team would."""
        (receipt / "public/private.tle").write_bytes(lock)
        commitment = receipt / "public/commitment.json"
        edit_json(commitment, lambda each: each.update(lock=sha256(receipt / "public/private.tle")))
        self.sign(commitment, json.loads(commitment.read_bytes())["team"])


class Relay:
    """A drand relay for a test chain. `reply` may give another status and body for a round."""

    def __init__(self, chain):
        self.chain, self.reply, self.asked = chain, None, []

    @contextmanager
    def running(self):
        relay = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                relay.asked.append(self.path)
                _, chain_hash, _, round = self.path.split("/")
                status = 200 if chain_hash == relay.chain.info.chain_hash else 404
                status, body = relay.reply or (
                    status,
                    canonical.row(relay.chain.beacon(int(round))),
                )
                self.send_response(status)
                self.end_headers()
                self.wfile.write(body)

            def log_message(self, *arguments):
                pass

        with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
            self.url = f"http://127.0.0.1:{server.server_port}"
            threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
            yield self
            server.shutdown()
