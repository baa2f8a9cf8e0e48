"""The real kubectl, bound to one kubeconfig."""

import json
import subprocess
from pathlib import Path
from typing import Any

from onbeat.dev import programs
from onbeat.dev.errors import DevError
from onbeat.resources.writing import as_yaml


class Kubectl:
    def __init__(self, kubeconfig: Path) -> None:
        self.kubeconfig = kubeconfig
        self.bin = programs.kubernetes()

    def kubectl(self, *arguments: str | Path, stdin: str | None = None) -> str:
        """kubectl's output. A failure raises DevError with its message."""
        cache = self.kubeconfig.with_name("kubectl-cache")  # in the user's home, each server would leave an entry
        command = [f"{self.bin}/kubectl", f"--kubeconfig={self.kubeconfig}", f"--cache-dir={cache}"]
        done = subprocess.run([*command, *arguments], input=stdin or "", capture_output=True, text=True)
        if done.returncode:
            raise DevError(done.stderr.strip())
        return done.stdout

    def apply(self, *objects: dict[str, Any] | str, namespace: str | None = None) -> str:
        """Apply objects, each a dict or YAML text."""
        documents = (each if isinstance(each, str) else as_yaml(each) for each in objects)
        where = ["--namespace", namespace] if namespace else []
        return self.kubectl("apply", *where, "-f", "-", stdin="\n---\n".join(documents))

    def get(self, *arguments: str) -> Any:
        """`kubectl get`, parsed."""
        return json.loads(self.kubectl("get", *arguments, "-o", "json"))
