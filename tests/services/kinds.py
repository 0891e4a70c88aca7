"""How each kind of server is set up, and the shared one of each."""

import os
import shutil
import stat
import subprocess
import sys
import tempfile
import urllib.request
from dataclasses import dataclass, field
from pathlib import Path

from tests.services.service import HOST, Service, ServiceError, free_port

ROOT = Path(__file__).resolve().parents[2]
_DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def _program(name: str, variable: str, remedy: str) -> Path:
    """Looks under the prefix that `variable` names, else on the PATH."""
    if prefix := os.environ.get(variable):
        folders = [f"{prefix}/bin", f"{prefix}/sbin"]
    else:
        folders = [os.environ.get("PATH", ""), "/usr/sbin"]
    if found := shutil.which(name, path=os.pathsep.join(folders)):
        return Path(found)
    raise ServiceError(f"Cannot find `{name}`. {remedy}, or set {variable} to where it is.")


def _responds(url: str) -> bool:
    try:
        with _DIRECT.open(url, timeout=10):
            return True
    except OSError:
        return False


@dataclass(kw_only=True)
class MariaDB(Service):
    """Its root has no password. `url` names no database: append `/NAME`."""

    name = "mariadb"

    @property
    def url(self) -> str:
        return f"mysql+pymysql://root@{HOST}:{self.port}"

    def prepare(self) -> list[str]:
        remedy = "Run `apt-get install mariadb-server`"
        options = ["--no-defaults", f"--datadir={self.folder}/data", "--innodb-log-file-size=32M"]
        if not (self.folder / "data/mysql").exists():
            installer = _program("mariadb-install-db", "MARIADB_PREFIX", remedy)
            plain_root = ["--auth-root-authentication-method=normal", "--skip-test-db"]
            subprocess.run([installer, *options, *plain_root], check=True, capture_output=True)
        return [
            str(_program("mariadbd", "MARIADB_PREFIX", remedy)),
            *options,
            f"--bind-address={HOST}",
            f"--port={self.port}",
            "--socket=socket",
            "--innodb-flush-log-at-trx-commit=2",
        ]

    def answers(self) -> bool:
        import pymysql

        try:
            pymysql.connect(host=HOST, port=self.port, user="root", ssl_disabled=True).close()
        except pymysql.OperationalError:
            return False
        return True


@dataclass(kw_only=True)
class OpenSearch(Service):
    name = "opensearch"

    heap: str = "512m"
    # The optimising compiler doubles the time to start, and only a benchmark earns that back.
    full_speed: bool = False
    transport_port: int = field(default_factory=free_port)
    settings: dict[str, str] = field(default_factory=lambda: {"discovery.type": "single-node"})

    @classmethod
    def cluster(cls, *roles: str, heap: str = "384m") -> list["OpenSearch"]:
        """A node for each list of roles, such as `cluster_manager,data`. Start them together."""
        nodes = [cls(heap=heap) for _ in roles]
        managers = [n for n, own in zip(nodes, roles, strict=True) if "cluster_manager" in own]
        for node, own in zip(nodes, roles, strict=True):
            node.settings = {
                "node.roles": own,
                "discovery.seed_hosts": ",".join(f"{HOST}:{n.transport_port}" for n in managers),
                "cluster.initial_cluster_manager_nodes": ",".join(f"n{n.port}" for n in managers),
            }
        return nodes

    def prepare(self) -> list[str]:
        remedy = "Run `micromamba create -p FOLDER -c conda-forge opensearch`"
        program = _program("opensearch", "OPENSEARCH_PREFIX", remedy)
        installed = program.resolve().parents[1]
        # A home of its own, because the installed one is read-only and has no plugins folder.
        for name in ("bin", "lib", "modules", "agent"):
            if not (self.folder / name).exists():
                (self.folder / name).symlink_to(installed / name)
        for name in ("plugins", "logs", "tmp"):
            (self.folder / name).mkdir(exist_ok=True)
        shutil.copytree(installed / "config", self.folder / "config", dirs_exist_ok=True)
        quick = "" if self.full_speed else " -XX:TieredStopAtLevel=1 -XX:-AlwaysPreTouch"
        self.environment |= {
            "OPENSEARCH_HOME": str(self.folder),
            "OPENSEARCH_PATH_CONF": str(self.folder / "config"),
            "OPENSEARCH_TMPDIR": str(self.folder / "tmp"),
            "OPENSEARCH_JAVA_OPTS": f"-Xms{self.heap} -Xmx{self.heap}{quick}",
        }
        if (java := program.parents[1] / "lib/jvm").exists():
            self.environment["OPENSEARCH_JAVA_HOME"] = str(java)
        settings = {
            "cluster.name": "specseek",
            "node.name": f"n{self.port}",
            "network.host": HOST,
            "http.port": self.port,
            "transport.port": self.transport_port,
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            **self.settings,
        }
        return [str(program), *(f"-E{name}={value}" for name, value in settings.items())]

    def answers(self) -> bool:
        return _responds(f"{self.url}/_cluster/health?wait_for_events=languid&timeout=5s")


@dataclass(kw_only=True)
class Scrapyd(Service):
    """Runs this checkout's spiders with no egg, and with `environment` set for them."""

    name = "scrapyd"
    shuns_root = False

    slots: int = 4

    def prepare(self) -> list[str]:
        shutil.copy(ROOT / "scrapy.cfg", self.folder)
        (self.folder / "scrapyd.conf").write_text(
            f"[scrapyd]\nbind_address = {HOST}\nhttp_port = {self.port}\n"
            f"max_proc = {self.slots}\npoll_interval = 0.2\n"
        )
        self.environment.setdefault("PYTHONPATH", str(ROOT))
        return [sys.executable, "-m", "scrapyd", "--pidfile="]

    def answers(self) -> bool:
        return _responds(f"{self.url}/daemonstatus.json")


def shared() -> dict[str, Service]:
    """The servers that `make services` starts. Their ports avoid the usual ones."""
    state = ROOT / ".services"
    if os.geteuid() == 0 and not all(p.stat().st_mode & stat.S_IXOTH for p in state.parents):
        state = Path(tempfile.gettempdir()) / "specseek-services"  # where `nobody` can reach
    return {
        kind.name: kind(folder=state / kind.name, port=port)
        for kind, port in ((MariaDB, 23306), (OpenSearch, 29200), (Scrapyd, 26800))
    }
