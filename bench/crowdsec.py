"""CrowdSec as a peer: replay an access log through it, offline, to see whom it bans.

    apt-get download crowdsec && dpkg -x crowdsec_*.deb ROOT

The package (1.4.6 in Debian 12) is only unpacked, as installing it starts a service. Its HTTP, CVE
and WordPress collections run, with the XML-RPC scenario. Its API listens on loopback. The central
API is off, and so are the enrichers that look names up and the whitelist of private addresses.
"""

import gzip
import re
import shutil
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from testbed.servers import free_ports

_PARSERS = {
    "s00-raw": ["syslog-logs"],
    "s01-parse": ["nginx-logs"],
    "s02-enrich": ["dateparse-enrich", "http-logs"],
}
_COLLECTIONS = ["base-http-scenarios", "http-cve", "wordpress"]
_BAN = re.compile(r"Ip (\S+) performed '")


def _run(*command: object) -> str:
    done = subprocess.run(
        list(map(str, command)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stdout)
    return done.stdout


def _link(source: Path, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    (folder / source.name).symlink_to(source)


def _enable_rules(hub: Path, home: Path) -> None:
    for stage, names in _PARSERS.items():
        for name in names:
            _link(hub / f"parsers/{stage}/crowdsecurity/{name}.yaml", home / "parsers" / stage)
    scenarios = ["crowdsecurity/http-bf-wordpress_bf_xmlrpc"]
    for name in _COLLECTIONS:
        collection = hub / f"collections/crowdsecurity/{name}.yaml"
        scenarios += yaml.safe_load(collection.read_text())["scenarios"]
    for name in scenarios:
        _link(hub / f"scenarios/{name}.yaml", home / "scenarios")


def _configure(root: Path, home: Path) -> Path:
    """Set up a CrowdSec that keeps all its state in `home`, and return its configuration file."""
    for folder in ("usr/share/crowdsec/hub", "usr/share/crowdsec/data", "etc/crowdsec/patterns"):
        shutil.copytree(root / folder, home / Path(folder).name)
    _enable_rules(home / "hub", home)
    (home / "simulation.yaml").write_text("simulation: false\n")
    (home / "acquis.yaml").touch()
    address, credentials = f"127.0.0.1:{free_ports(1)[0]}", f"{home}/credentials.yaml"
    settings = {
        "common": {"daemonize": False, "log_media": "stdout", "log_level": "info"},
        "config_paths": {
            "config_dir": str(home),
            "data_dir": f"{home}/data",
            "hub_dir": f"{home}/hub",
            "index_path": f"{home}/hub/.index.json",
            "simulation_path": f"{home}/simulation.yaml",
        },
        "crowdsec_service": {"acquisition_path": f"{home}/acquis.yaml", "parser_routines": 1},
        "cscli": {"output": "json"},
        "db_config": {"type": "sqlite", "db_path": f"{home}/data/crowdsec.db"},
        "api": {
            "client": {"credentials_path": credentials},
            "server": {
                "listen_uri": address,
                "profiles_path": f"{root}/etc/crowdsec/profiles.yaml",
            },
        },
        "prometheus": {"enabled": False},
    }
    config = home / "config.yaml"
    config.write_text(yaml.safe_dump(settings))
    register = ("machines", "add", "replay", "--auto", "-u", f"http://{address}/")
    _run(root / "usr/bin/cscli", "-c", config, *register, "-f", credentials)
    return config


def banned_clients(root: Path, log: Path) -> set[str]:
    """The addresses that the CrowdSec unpacked in `root` bans in a gzipped combined-format log."""
    root = root.resolve()
    with TemporaryDirectory() as folder:
        config, plain = _configure(root, Path(folder)), Path(folder, "access.log")
        plain.write_bytes(gzip.decompress(log.read_bytes()))
        replay = ("-no-capi", "-dsn", f"file://{plain}", "-type", "nginx")
        return set(_BAN.findall(_run(root / "usr/bin/crowdsec", "-c", config, *replay)))
