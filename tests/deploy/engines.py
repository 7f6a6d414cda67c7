"""Two ways to run deploy/compose.yaml: Docker Compose, and buildah where no engine runs."""

import json
import os
import shutil
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CACHE = Path(os.environ.get("PRIVSQ_CACHE", Path.home() / ".cache" / "privsq"))
COMPOSE = ["-f", ROOT / "deploy" / "compose.yaml", "-p", "privsq-test"]
ANALYSTS = ("alice", "bob")
IMAGE = "localhost/privsq-test"


def output(*words, env=None):
    done = subprocess.run(
        [str(word) for word in words],
        env=os.environ | (env or {}),
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    assert done.returncode == 0, f"{words} exited with {done.returncode}:\n{done.stdout[-4000:]}"
    return done.stdout


def docker_runs():
    probe = ["docker", "compose", "ls"]
    return shutil.which("docker") and subprocess.run(probe, capture_output=True).returncode == 0


def configuration(settings):
    """The Compose file as Compose itself validates and resolves it."""
    program = ["docker", "compose"] if docker_runs() else [CACHE / "compose/bin/docker-compose"]
    return json.loads(output(*program, *COMPOSE, "config", "--format", "json", env=settings))


class Docker:
    def __init__(self, folder):
        pass

    @staticmethod
    def build():
        output("docker", "compose", *COMPOSE, "build")

    def up(self, settings):
        """Runs both analysts against the curator, stops it, and returns what each printed."""
        compose = ["docker", "compose", *COMPOSE]
        try:
            output(*compose, "up", "--wait", "curator", env=settings)
            run = [*compose, "run", "--rm", "--no-deps", "-T"]
            return {name: output(*run, name, env=settings) for name in ANALYSTS}
        finally:
            output(*compose, "down", env=settings)

    def execute(self, service, *command):
        return output(
            "docker", "compose", *COMPOSE, "run", "--rm", "--no-deps", "-T", service, *command
        )

    def remove(self):
        output("docker", "compose", *COMPOSE, "down", "--volumes")


class Buildah:
    """Each service's own command, environment and mounts, in a chroot of the image.

    A chroot has no network of its own, so the curator's address becomes a loopback port.
    """

    def __init__(self, folder):
        self.folder = folder
        self.containers = {}
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"

    @staticmethod
    def build():
        base = CACHE / "base-root"
        if not (base / "usr/bin/apt-get").exists() or (base / "debootstrap").exists():
            shutil.rmtree(base, ignore_errors=True)
            output(
                "debootstrap", "--variant=minbase", "--include=ca-certificates", "bookworm", base
            )
        container = output("buildah", "from", "scratch").strip()
        output("buildah", "add", container, base, "/")
        # The base installs packages as the host does: from its sources, with its authorities.
        (base / "empty").write_text("")
        for path in [
            "/etc/apt/sources.list.d",
            "/etc/apt/apt.conf.d",
            "/usr/local/share/ca-certificates",
        ]:
            output("buildah", "add", container, path, path)
        sources = Path("/etc/apt/sources.list")
        output(
            "buildah", "add", container, sources if sources.exists() else base / "empty", sources
        )
        output("buildah", "run", "--isolation", "chroot", container, "update-ca-certificates")
        output(
            "buildah", "config", "--env", "PIP_CERT=/etc/ssl/certs/ca-certificates.crt", container
        )
        output("buildah", "commit", "--rm", "--format", "docker", container, f"{IMAGE}-base")

        ccache = output("ccache", "--get-config", "cache_dir").strip()
        Path(ccache).mkdir(parents=True, exist_ok=True)
        output(
            *("buildah", "bud", "--isolation", "chroot", "--format", "docker", "--pull-never"),
            *(
                "--build-arg",
                f"BASE_IMAGE={IMAGE}-base",
                "--volume",
                f"{ccache}:/root/.cache/ccache",
            ),
            *("--file", ROOT / "deploy" / "Dockerfile", "--tag", IMAGE, ROOT),
        )

    def _folder(self, name):
        path = self.folder / name
        path.mkdir(exist_ok=True)
        os.chown(path, 7373, 7373)  # As an engine takes a new volume's owner from the image.
        return path

    def _command(self, name, settings, command=None):
        service = configuration(settings)["services"][name]
        if name not in self.containers:
            self.containers[name] = output("buildah", "from", "--pull-never", IMAGE).strip()
        words = ["buildah", "run", "--isolation", "chroot"]
        for key, value in service["environment"].items():
            words += ["--env", f"{key}={self.address if value.endswith(':7373') else value}"]
        for mount in service["volumes"]:
            source = self._folder(mount["source"]) if mount["type"] == "volume" else mount["source"]
            words += [
                "--volume",
                f"{source}:{mount['target']}:{'ro' if mount.get('read_only') else 'rw'}",
            ]
        return [*words, self.containers[name], "--", *(command or service["command"])]

    def up(self, settings):
        image = json.loads(output("buildah", "inspect", "--type", "image", IMAGE))
        health = self._command(
            "curator", settings, image["Docker"]["config"]["Healthcheck"]["Test"][1:]
        )
        log = self.folder / "curator.log"
        with log.open("w") as file:
            curator = subprocess.Popen(self._command("curator", settings), stdout=file, stderr=file)
        try:
            for _ in range(300):
                assert curator.poll() is None, log.read_text()
                if subprocess.run(health, capture_output=True).returncode == 0:
                    return {name: output(*self._command(name, settings)) for name in ANALYSTS}
                time.sleep(0.5)
            raise AssertionError(f"the curator never became healthy:\n{log.read_text()}")
        finally:
            curator.terminate()
            curator.wait()

    def execute(self, service, *command):
        return output(*self._command(service, {}, command))

    def remove(self):
        for container in self.containers.values():
            output("buildah", "rm", container)
