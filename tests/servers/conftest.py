"""Real servers on loopback. These tests run only when asked for: `.ci/install-servers && pytest tests/servers`."""

import json
import os
import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest
from notify.receivers import free_port
from servers.running import answers, installed, running

HERE = Path(__file__).parent


def pytest_collection_modifyitems(config, items):
    asked = [(config.invocation_params.dir / argument.partition("::")[0]).resolve() for argument in config.args]
    if not any(path.is_relative_to(HERE) for path in asked):
        config.hook.pytest_deselected(items=[item for item in items if item.path.is_relative_to(HERE)])
        items[:] = [item for item in items if not item.path.is_relative_to(HERE)]


@pytest.fixture(scope="session")
def opensearch():
    """The URL of an OpenSearch 2.19."""
    home = installed("opensearch/libexec/opensearch")
    java = installed(next(Path("/usr/lib/jvm").glob("java-17-openjdk-*"), "java-17"))
    port = free_port()
    with tempfile.TemporaryDirectory(prefix="sitcast-opensearch-") as name:
        folder = Path(name)
        shutil.copytree(home / "config", folder / "config")
        # Without its own logs and dumps, the JVM writes nothing where it is installed.
        options = ["-Xms512m", "-Xmx512m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", f"-Djava.io.tmpdir={folder}"]
        (folder / "config/jvm.options").write_text("\n".join(options))
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": port,
            "transport.port": free_port(),
            "path.data": folder / "data",
            "path.logs": folder / "logs",
            "cluster.routing.allocation.disk.threshold_enabled": "false",
            "compatibility.override_main_response_version": "true",  # as Wazuh sets it
        }
        user = {}
        if os.geteuid() == 0:
            subprocess.run(["chown", "-R", "nobody:", folder], check=True)
            user = {"user": "nobody", "group": "nogroup", "extra_groups": []}
        paths = {"JAVA_HOME": java, "PATH_CONF": folder / "config", "TMPDIR": folder}
        env = {"PATH": os.environ["PATH"]} | {f"OPENSEARCH_{key}": str(path) for key, path in paths.items()}
        command = [home / "bin/opensearch", *(f"-E{key}={value}" for key, value in settings.items())]
        url = f"http://127.0.0.1:{port}"
        with running(command, folder, answers(f"{url}/_cluster/health?wait_for_status=yellow"), env=env, **user):
            yield url


@pytest.fixture
def alertmanager(tmp_path):
    """alertmanager(webhook_url) starts one that notifies that URL at once, and returns its own URL."""
    program = installed("debian/usr/bin/prometheus-alertmanager")
    with ExitStack() as stack:

        def start(webhook_url, port=None):
            folder, address = Path(tempfile.mkdtemp(dir=tmp_path)), f"127.0.0.1:{port or free_port()}"
            route = {"receiver": "hook", "group_by": ["warning_id"], "group_wait": "0s", "group_interval": "1s"}
            config = {"route": route, "receivers": [{"name": "hook", "webhook_configs": [{"url": webhook_url}]}]}
            (folder / "alertmanager.yml").write_text(json.dumps(config))
            flags = {"config.file": "alertmanager.yml", "storage.path": "data", "web.listen-address": address}
            command = [program, "--cluster.listen-address=", *(f"--{key}={value}" for key, value in flags.items())]
            stack.enter_context(running(command, folder, answers(f"http://{address}/-/ready")))
            return f"http://{address}"

        yield start


class Prometheus:
    def __init__(self, url):
        self.url = url

    def get(self, path, **parameters):
        """The "data" of /api/v1/PATH, such as "targets", "rules" or "alerts"."""
        reply = httpx.get(f"{self.url}/api/v1/{path}", params=parameters, trust_env=False)
        return reply.raise_for_status().json()["data"]

    def query(self, expression):
        return self.get("query", query=expression)["result"]


@pytest.fixture
def prometheus(tmp_path):
    """prometheus("127.0.0.1:PORT", rules_file, token=None) starts one that scrapes and evaluates every second."""
    program = installed("debian/usr/bin/prometheus")
    with ExitStack() as stack:

        def start(target, rules_file=None, token=None):
            folder, address = Path(tempfile.mkdtemp(dir=tmp_path)), f"127.0.0.1:{free_port()}"
            job = {"job_name": "sitcast", "static_configs": [{"targets": [target]}]}
            config = {
                "global": {"scrape_interval": "1s", "evaluation_interval": "1s"},
                "rule_files": [str(Path(rules_file).resolve())] if rules_file else [],
                "scrape_configs": [job | ({"authorization": {"credentials": token}} if token else {})],
            }
            (folder / "prometheus.yml").write_text(json.dumps(config))
            flags = {"config.file": "prometheus.yml", "storage.tsdb.path": "data", "web.listen-address": address}
            command = [program, *(f"--{key}={value}" for key, value in flags.items())]
            stack.enter_context(running(command, folder, answers(f"http://{address}/-/ready")))
            return Prometheus(f"http://{address}")

        yield start
